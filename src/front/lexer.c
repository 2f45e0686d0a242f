// Bytes to preprocessing tokens (C99 5.1.1.2, phases 1 to 3).
#include "front/token.h"

#include <string.h>

enum { END_OF_FILE = -1, NOT_UTF8 = 0x110000 };

// Longer spellings come before their prefixes.
static const struct {
  const char *spelling;
  int kind;
} punctuators[] = {
    {"(", '('},
    {")", ')'},
    {",", ','},
    {";", ';'},
    {"[", '['},
    {"]", ']'},
    {"{", '{'},
    {"}", '}'},
    {"##", TOKEN_PASTE},
    {"#", '#'},
    {"==", TOKEN_EQUAL},
    {"=", '='},
    {"*=", TOKEN_ASSIGNING + '*'},
    {"*", '*'},
    {"++", TOKEN_INCREMENT},
    {"+=", TOKEN_ASSIGNING + '+'},
    {"+", '+'},
    {"--", TOKEN_DECREMENT},
    {"-=", TOKEN_ASSIGNING + '-'},
    {"->", TOKEN_ARROW},
    {"-", '-'},
    {"...", TOKEN_ELLIPSIS},
    {".", '.'},
    {"/=", TOKEN_ASSIGNING + '/'},
    {"/", '/'},
    {"<<=", TOKEN_ASSIGNING + TOKEN_SHIFT_LEFT},
    {"<<", TOKEN_SHIFT_LEFT},
    {"<=", TOKEN_LESS_EQUAL},
    {"<:", '['},
    {"<%", '{'},
    {"<", '<'},
    {">>=", TOKEN_ASSIGNING + TOKEN_SHIFT_RIGHT},
    {">>", TOKEN_SHIFT_RIGHT},
    {">=", TOKEN_GREATER_EQUAL},
    {">", '>'},
    {"&&", TOKEN_AND},
    {"&=", TOKEN_ASSIGNING + '&'},
    {"&", '&'},
    {"||", TOKEN_OR},
    {"|=", TOKEN_ASSIGNING + '|'},
    {"|", '|'},
    {"!=", TOKEN_NOT_EQUAL},
    {"!", '!'},
    {"^=", TOKEN_ASSIGNING + '^'},
    {"^", '^'},
    {"%:%:", TOKEN_PASTE},
    {"%:", '#'},
    {"%>", '}'},
    {"%=", TOKEN_ASSIGNING + '%'},
    {"%", '%'},
    {":>", ']'},
    {":", ':'},
    {"?", '?'},
    {"~", '~'},
};

const char *token_spelling(int punctuator) {
  const char *shortest = NULL;
  for (size_t k = 0; k < COUNT_OF(punctuators); k++)
    if (punctuators[k].kind == punctuator &&
        (!shortest || strlen(punctuators[k].spelling) < strlen(shortest)))
      shortest = punctuators[k].spelling;
  return shortest;
}

int token_precedence(int kind) {
  switch (kind) {
  case TOKEN_OR: return 1;
  case TOKEN_AND: return 2;
  case '|': return 3;
  case '^': return 4;
  case '&': return 5;
  case TOKEN_EQUAL:
  case TOKEN_NOT_EQUAL: return 6;
  case '<':
  case '>':
  case TOKEN_LESS_EQUAL:
  case TOKEN_GREATER_EQUAL: return 7;
  case TOKEN_SHIFT_LEFT:
  case TOKEN_SHIFT_RIGHT: return 8;
  case '+':
  case '-': return 9;
  case '*':
  case '/':
  case '%': return 10;
  default: return 0;
  }
}

static location here(const lexer *l) { return (location){.at = {l->file, l->at.offset, l->at.line}}; }

// One character, with trigraphs replaced and every kind of line ending as '\n'.
static int read_physical(const source_file *file, lexer_cursor *at) {
  if (at->offset >= file->length) return END_OF_FILE;
  const char *bytes = file->bytes + at->offset++;
  if (bytes[0] == '\r' || bytes[0] == '\n') {
    at->offset += bytes[0] == '\r' && bytes[1] == '\n';
    at->line++;
    return '\n';
  }
  if (bytes[0] == '?' && bytes[1] == '?' && bytes[2]) {
    static const char marks[] = "=(/)'<!>-", meanings[] = "#[\\]^{|}~";
    const char *mark = strchr(marks, bytes[2]);
    if (mark) {
      at->offset += 2;
      return meanings[mark - marks];
    }
  }
  return (unsigned char)bytes[0];
}

// The same with lines spliced. As in other compilers, blanks may follow the backslash.
static int read_character(const lexer *l, lexer_cursor *at) {
  for (;;) {
    int character = read_physical(l->file, at);
    if (character != '\\') return character;
    lexer_cursor after = *at;
    after.offset += (uint32_t)strspn(l->file->bytes + after.offset, " \t");
    if (read_physical(l->file, &after) != '\n') return character;
    *at = after;
  }
}

static int peek(const lexer *l) {
  lexer_cursor at = l->at;
  return read_character(l, &at);
}

static bool skip_if(lexer *l, const char *expected) {
  lexer_cursor at = l->at;
  for (; *expected; expected++)
    if (read_character(l, &at) != (unsigned char)*expected) return false;
  l->at = at;
  return true;
}

static void keep(lexer *l, int character) { text_append(l->spelling, &(char){(char)character}, 1); }

static int take(lexer *l) {
  int character = read_character(l, &l->at);
  keep(l, character);
  return character;
}

static void skip_block_comment(lexer *l, location start) {
  for (int previous = 0;;) {
    int character = read_character(l, &l->at);
    if (character == END_OF_FILE) error_at(l->c, start, "this comment is never closed");
    if (previous == '*' && character == '/') return;
    previous = character;
  }
}

// Byte order marks turn up inside files that were joined, and no-break spaces in code from web pages.
static void skip_space(lexer *l, bool within_line, token *next) {
  for (;; next->follows_space = true) {
    next->where = here(l);
    lexer_cursor after = l->at;
    int character = read_character(l, &after);
    if (character == ' ' || character == '\t' || character == '\f' || character == '\v' ||
        (character == '\n' && !within_line)) {
      next->starts_line |= character == '\n';
      l->at = after;
    } else if (character == '/' && skip_if(l, "/*")) {
      skip_block_comment(l, next->where);
    } else if (character == '/' && skip_if(l, "//")) {
      while ((character = read_character(l, &after)) != '\n' && character != END_OF_FILE) l->at = after;
    } else if (character < 0x80 || !(skip_if(l, "\xef\xbb\xbf") || skip_if(l, "\xc2\xa0"))) {
      if (after.line != l->at.line && character != '\n' && character != END_OF_FILE)
        next->where.at = (source_position){l->file, after.offset - 1, after.line}; // Past a splice.
      return;
    }
  }
}

int hex_digit_value(int character) {
  if (character >= '0' && character <= '9') return character - '0';
  int lower = character | 0x20;
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

void append_utf8(text *out, uint32_t code) {
  static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
  size_t extra = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  char bytes[4];
  for (size_t k = extra; k > 0; k--, code >>= 6) bytes[k] = (char)(0x80 | (code & 0x3f));
  bytes[0] = (char)(leads[extra] | code);
  text_append(out, bytes, extra + 1);
}

// A character outside ASCII, as UTF-8 or as \uXXXX.
static uint32_t read_extended(const lexer *l, lexer_cursor *at) {
  int first = read_character(l, at);
  uint32_t code = 0;
  if (first == '\\') {
    int letter = read_character(l, at);
    if (letter != 'u' && letter != 'U') return NOT_UTF8;
    for (int digits = letter == 'u' ? 4 : 8; digits > 0; digits--) {
      int digit = hex_digit_value(read_character(l, at));
      if (digit < 0) return NOT_UTF8;
      code = code << 4 | (uint32_t)digit;
    }
    return code;
  }
  if (first < 0xc2 || first > 0xf4) return NOT_UTF8;
  int extra = 1 + (first >= 0xe0) + (first >= 0xf0);
  for (code = (uint32_t)first & (0x3fU >> extra); extra > 0; extra--) {
    int next = read_character(l, at);
    if (next < 0x80 || next > 0xbf) return NOT_UTF8;
    code = code << 6 | ((uint32_t)next & 0x3f);
  }
  return code;
}

// C11 D.1, simplified: what it leaves out are spaces, punctuation and operators.
static bool is_extended_letter(uint32_t code) {
  if (code < 0xc0) return code == 0xaa || code == 0xb2 || code == 0xb3 || code == 0xb5 || code == 0xba;
  return code != 0xd7 && code != 0xf7 && !(code >= 0x2000 && code < 0x2070) &&
         !(code >= 0x2190 && code < 0x2c00) && !(code >= 0x3000 && code < 0x3004) &&
         !(code >= 0xd800 && code < 0xf900) && code != 0xfeff && code < 0xf0000;
}

static bool is_digit(int character) { return character >= '0' && character <= '9'; }

static bool is_name_character(int character) {
  int lower = character | 0x20;
  return (lower >= 'a' && lower <= 'z') || is_digit(character) || character == '_' || character == '$';
}

static bool take_name_characters(lexer *l) {
  const char *start = l->file->bytes + l->at.offset;
  uint32_t run = 0;
  while (is_name_character((unsigned char)start[run])) run++;
  if (run) {
    text_append(l->spelling, start, run);
    l->at.offset += run;
    return true;
  }
  int character = peek(l);
  if (is_name_character(character)) return take(l);
  if (character != '\\' && character < 0x80) return false;
  lexer_cursor after = l->at;
  uint32_t code = read_extended(l, &after);
  if (!is_extended_letter(code)) return false;
  append_utf8(l->spelling, code);
  l->at = after;
  return true;
}

static bool starts_number(const lexer *l) {
  lexer_cursor at = l->at;
  int first = read_character(l, &at);
  return is_digit(first == '.' ? read_character(l, &at) : first);
}

static void take_number(lexer *l) {
  for (;;) {
    if (take_name_characters(l)) continue;
    int next = peek(l);
    bool is_sign = next == '+' || next == '-';
    if (next != '.' && !(is_sign && strchr("eEpP", l->spelling->bytes[l->spelling->length - 1]))) return;
    take(l);
  }
}

// If the line ends first, this takes the rest of it and fails.
static bool take_quoted(lexer *l, int close, bool has_escapes) {
  take(l);
  for (bool escaped = false;;) {
    int character = peek(l);
    if (character == '\n' || character == END_OF_FILE) return false;
    take(l);
    if (character == close && !escaped) return true;
    escaped = has_escapes && !escaped && character == '\\';
  }
}

static void take_stray(lexer *l) {
  lexer_cursor after = l->at;
  uint32_t code = peek(l) >= 0x80 ? read_extended(l, &after) : NOT_UTF8;
  if (code >= NOT_UTF8) {
    take(l);
  } else {
    append_utf8(l->spelling, code);
    l->at = after;
  }
}

static void check_word(const lexer *l, const token *t) {
  if (l->spelling->length > MAX_WORD_BYTES)
    limit_at(l->c, t->where, MAX_WORD_BYTES, "bytes in a name or number");
}

token lexer_next(lexer *l, bool within_line) {
  token t = {.starts_line = l->at.offset == 0, .text = ""};
  skip_space(l, within_line, &t);
  int first = peek(l);
  if (first == END_OF_FILE || first == '\n') return t;

  l->spelling->length = 0;
  if (starts_number(l)) {
    t.kind = TOKEN_NUMBER;
    take_number(l);
    check_word(l, &t);
  } else if (take_name_characters(l)) {
    while (take_name_characters(l)) continue;
    check_word(l, &t);
    t.kind = TOKEN_NAME;
    t.name = name_intern(l->names, l->spelling->bytes, l->spelling->length);
    t.text = t.name->text;
    return t;
  } else if (first == '"' || first == '\'') {
    t.kind = first == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
    if (!take_quoted(l, first, true)) t.kind = TOKEN_STRAY;
  } else {
    for (size_t k = 0; k < COUNT_OF(punctuators); k++) {
      if (punctuators[k].spelling[0] != first || !skip_if(l, punctuators[k].spelling)) continue;
      t.kind = punctuators[k].kind;
      t.text = punctuators[k].spelling;
      return t;
    }
    t.kind = TOKEN_STRAY;
    take_stray(l);
  }
  t.text = arena_string(l->c->scratch, l->spelling->bytes, l->spelling->length);
  return t;
}

const char *lexer_header_name(lexer *l) {
  token start = {0};
  skip_space(l, true, &start);
  int open = peek(l);
  if (open != '<' && open != '"') return NULL;
  l->spelling->length = 0;
  if (!take_quoted(l, open == '<' ? '>' : '"', false))
    error_at(l->c, start.where, "this file name is never closed");
  return arena_string(l->c->scratch, l->spelling->bytes, l->spelling->length);
}

#include "base/process.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/windows/win32.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// ---- Finding ----

static const char *program_at(arena *pool, const char *path) {
  size_t length = strlen(path);
  if (length < 4 || _stricmp(path + length - 4, ".exe") != 0) path = arena_format(pool, "%s.exe", path);
  return file_exists(path) ? path : NULL;
}

const char *process_find(arena *pool, const char *name) {
  if (path_name(name) != name) return program_at(pool, path_join(pool, "", name));
  const char *found = NULL;
  for (const char *at = process_variable("PATH"); at && *at && !found; at += *at == ';') {
    text folder = {.pool = pool};
    for (bool is_quoted = false; *at && (is_quoted || *at != ';'); at++) {
      is_quoted ^= *at == '"';
      if (*at != '"') text_append(&folder, at, 1);
    }
    if (folder.length) found = program_at(pool, path_join(pool, folder.bytes, name));
  }
  return found;
}

// ---- Starting ----

// A child splits its own command line. To it, backslashes are special only before a quote.
static void add_argument(text *line, const char *word) {
  if (line->length) text_add(line, " ");
  text_add(line, "\"");
  for (;; word++) {
    size_t backslashes = strspn(word, "\\");
    text_append(line, word, backslashes);
    if (!word[backslashes] || word[backslashes] == '"') text_append(line, word, backslashes);
    word += backslashes;
    if (!*word) break;
    if (*word == '"') text_add(line, "\\");
    text_append(line, word, 1);
  }
  text_add(line, "\"");
}

static int by_name(const void *a, const void *b) {
  const unsigned char *first = *(const unsigned char *const *)a, *second = *(const unsigned char *const *)b;
  while (*first == *second && *first && *first != '=') first++, second++;
  return (*first == '=' ? 0 : *first) - (*second == '=' ? 0 : *second);
}

// GCC's own programs find their DLLs only if its folder is on PATH.
static text environment_block(arena *pool, const char *program, const char *const *changes) {
  const char **variables = process_changed_environment(pool, changes);
  size_t count = 0;
  while (variables[count]) count++;
  qsort((void *)variables, count, sizeof *variables, by_name);
  text block = {.pool = pool};
  for (; *variables; variables++) {
    bool is_path = strncmp(*variables, "PATH=", strlen("PATH=")) == 0;
    if (is_path) text_format(&block, "PATH=%s;", path_folder(pool, program));
    text_add(&block, *variables + (is_path ? strlen("PATH=") : 0));
    text_append(&block, "", 1);
  }
  text_append(&block, "", 1);
  return block;
}

// The job holds the child and all that it starts. They die when it is closed, as when this process ends.
typedef struct {
  HANDLE process, job;
} child;

static HANDLE open_for_child(const char *path, DWORD access, DWORD disposition) {
  SECURITY_ATTRIBUTES inherited = {.nLength = sizeof inherited, .bInheritHandle = TRUE};
  wide_path wide;
  if (!widen_path(path, &wide)) return INVALID_HANDLE_VALUE;
  return CreateFileW(wide.units, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, &inherited,
                     disposition, 0, NULL);
}

// It inherits its own two files alone, and not those of a child that another thread is starting.
static DWORD create(const wchar_t *program, wchar_t *line, wchar_t *variables, HANDLE files[2], child *out) {
  _Alignas(void *) char list[256];
  STARTUPINFOEXW start = {.StartupInfo = {.cb = sizeof start,
                                          .dwFlags = STARTF_USESTDHANDLES,
                                          .hStdInput = files[0],
                                          .hStdOutput = files[1],
                                          .hStdError = files[1]},
                          .lpAttributeList = (void *)list};
  if (!InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &(SIZE_T){sizeof list}))
    return GetLastError();
  // Under a program with no console, such as Rgui, each child would open one.
  DWORD flags = CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT |
                (GetConsoleCP() ? 0 : CREATE_NO_WINDOW);
  PROCESS_INFORMATION made;
  bool has_started =
      UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, files,
                                2 * sizeof *files, NULL, NULL) &&
      CreateProcessW(program, line, NULL, NULL, TRUE, flags, variables, NULL, &start.StartupInfo, &made);
  DWORD error = has_started ? ERROR_SUCCESS : GetLastError();
  DeleteProcThreadAttributeList(start.lpAttributeList);
  if (!has_started) return error;

  *out = (child){made.hProcess, CreateJobObjectW(NULL, NULL)};
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                     JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                                     JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION};
  SetInformationJobObject(out->job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
  AssignProcessToJobObject(out->job, out->process);
  ResumeThread(made.hThread);
  CloseHandle(made.hThread);
  return ERROR_SUCCESS;
}

static DWORD spawn(arena *pool, const char *const *arguments, const char *const *changes,
                   const char *log_path, child *out) {
  wide_path program;
  if (!widen_path(arguments[0], &program)) return GetLastError();
  text line = {.pool = pool}, block = environment_block(pool, narrow(pool, program.units), changes);
  add_argument(&line, narrow(pool, program.units));
  while (*++arguments) add_argument(&line, *arguments);

  wchar_t *wide_line = widen(line.bytes, -1), *variables = widen(block.bytes, (int)block.length);
  HANDLE files[] = {open_for_child("NUL", GENERIC_READ, OPEN_EXISTING),
                    open_for_child(log_path, GENERIC_WRITE, CREATE_ALWAYS)};
  DWORD error = files[1] == INVALID_HANDLE_VALUE ? GetLastError()
                : !wide_line || !variables       ? ERROR_NOT_ENOUGH_MEMORY
                                                 : create(program.units, wide_line, variables, files, out);
  for (size_t i = 0; i < COUNT_OF(files); i++)
    if (files[i] != INVALID_HANDLE_VALUE) CloseHandle(files[i]);
  free(variables);
  free(wide_line);
  return error;
}

// ---- Waiting ----

static process_end describe_end(DWORD code) {
  const DWORD kind_bits = 0xf0000000, exception = 0xc0000000;
  if (code == 0) return PROCESS_ENDED;
  if (code == CONTROL_C_EXIT) return PROCESS_INTERRUPTED;
  if (code == STATUS_DLL_NOT_FOUND) {
    fail(WEFT_ERROR_SYSTEM, "could not start (a DLL that it needs is missing)");
    return PROCESS_FAILED;
  }
  if ((code & kind_bits) == exception) {
    fail(WEFT_ERROR_SYSTEM, "crashed (exception 0x%lX)", code);
    return PROCESS_CRASHED;
  }
  fail(WEFT_ERROR_SYSTEM, "exited with status %lu", code);
  return PROCESS_FAILED;
}

static process_end await_end(HANDLE process, const process_terms *terms) {
  double deadline = clock_now() + terms->seconds;
  while (WaitForSingleObject(process, 10) == WAIT_TIMEOUT) {
    if (terms->is_interrupted && terms->is_interrupted()) return PROCESS_INTERRUPTED;
    if (clock_now() > deadline) return PROCESS_LATE;
  }
  DWORD code = 1;
  GetExitCodeProcess(process, &code);
  return describe_end(code);
}

process_end process_supervise(arena *pool, const char *const *arguments, const char *log_path,
                              const process_terms *terms) {
  child started = {0};
  DWORD error = spawn(pool, arguments, terms->variables, log_path, &started);
  if (error) {
    fail(WEFT_ERROR_SYSTEM, "could not start (%s)", reason_for(error).words);
    return PROCESS_FAILED;
  }
  process_end end = await_end(started.process, terms);
  if (end == PROCESS_LATE || end == PROCESS_INTERRUPTED) {
    // A process that is stuck inside a kernel's driver does not die even of this, so the wait has a limit
    // too.
    TerminateJobObject(started.job, 1);
    TerminateProcess(started.process, 1);
    WaitForSingleObject(started.process, 2000);
    fail(WEFT_ERROR_CANCELLED, end == PROCESS_LATE ? "did not finish in time" : "was interrupted");
  } else {
    // What it has left running on purpose, such as a compiler cache's server, may go on.
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION none = {0};
    SetInformationJobObject(started.job, JobObjectExtendedLimitInformation, &none, sizeof none);
  }
  CloseHandle(started.process);
  if (started.job) CloseHandle(started.job);
  return end;
}

typedef struct {
  arena pool;
  const char *const *arguments, *log_path;
} running;

static void run(void *context) {
  running *job = context;
  process_terms terms = {.variables = (const char *[]){NULL}, .seconds = INFINITY};
  process_end end = process_supervise(&job->pool, job->arguments, job->log_path, &terms);
  if (end != PROCESS_ENDED)
    arena_fail(&job->pool, end == PROCESS_INTERRUPTED ? WEFT_ERROR_CANCELLED : WEFT_ERROR_SYSTEM, "`%s` %s",
               job->arguments[0], weft_last_error());
}

weft_status process_run(const char *const *arguments, const char *log_path) {
  running job = {.arguments = arguments, .log_path = log_path};
  weft_status status = arena_run(&job.pool, run, &job);
  arena_free(&job.pool);
  return status;
}

void process_forgo_core(void) { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX); }

// The operating system's conventions. Its code is in posix/ or in windows/, and a build takes one of them.
#ifndef WEFT_BASE_PLATFORM_H
#define WEFT_BASE_PLATFORM_H

#ifdef _WIN32
#define UNIX_OR_WINDOWS(on_unix, on_windows) on_windows
#else
#define UNIX_OR_WINDOWS(on_unix, on_windows) on_unix
#endif

#define ON_WINDOWS UNIX_OR_WINDOWS(0, 1)
#ifdef __APPLE__
#define ON_MACOS 1
#else
#define ON_MACOS 0
#endif

// What may stand between the names in a path, and between the paths in a variable such as PATH.
#define PATH_SEPARATORS UNIX_OR_WINDOWS("/", "/\\")
#define PATH_LIST_SEPARATOR UNIX_OR_WINDOWS(":", ";")
// The variable that folder_for_temporaries() follows.
#define TEMPORARIES_VARIABLE UNIX_OR_WINDOWS("TMPDIR", "TMP")

#endif

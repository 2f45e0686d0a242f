// Access lists, in the place of Unix's owner and mode.
#ifndef WEFT_BASE_WINDOWS_PRIVACY_H
#define WEFT_BASE_WINDOWS_PRIVACY_H

#include "base/windows/win32.h"

// For a new file or folder that is this user's alone. NULL, which inherits the folder's list, if the user is
// not known.
SECURITY_ATTRIBUTES *privacy_attributes(void);
// Whether only this user, the system and its administrators own or may change it. The handle needs
// READ_CONTROL.
bool privacy_holds(HANDLE file);

#endif

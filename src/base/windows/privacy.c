#include "base/windows/privacy.h"

#include <aclapi.h>

static union {
  TOKEN_USER token;
  char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
} user;
static union {
  ACL list;
  char room[sizeof(ACL) + 2 * (sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE)];
} allowed;
static SECURITY_DESCRIPTOR descriptor;
static SECURITY_ATTRIBUTES attributes = {.nLength = sizeof attributes, .lpSecurityDescriptor = &descriptor};

static bool allow(PSID who) {
  return AddAccessAllowedAceEx(&allowed.list, ACL_REVISION, OBJECT_INHERIT_ACE | CONTAINER_INHERIT_ACE,
                               FILE_ALL_ACCESS, who);
}

static BOOL CALLBACK learn_user(INIT_ONCE *once, void *parameter, void **context) {
  (void)once, (void)parameter, (void)context;
  HANDLE token = NULL;
  if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) return FALSE;
  bool is_known = GetTokenInformation(token, TokenUser, &user, sizeof user, &(DWORD){0});
  CloseHandle(token);
  SID system = {SID_REVISION, 1, {SECURITY_NT_AUTHORITY}, {SECURITY_LOCAL_SYSTEM_RID}};
  return is_known && InitializeAcl(&allowed.list, sizeof allowed, ACL_REVISION) &&
         allow(user.token.User.Sid) && allow(&system) &&
         InitializeSecurityDescriptor(&descriptor, SECURITY_DESCRIPTOR_REVISION) &&
         SetSecurityDescriptorOwner(&descriptor, user.token.User.Sid, FALSE) &&
         SetSecurityDescriptorDacl(&descriptor, TRUE, &allowed.list, FALSE) &&
         SetSecurityDescriptorControl(&descriptor, SE_DACL_PROTECTED, SE_DACL_PROTECTED);
}

SECURITY_ATTRIBUTES *privacy_attributes(void) {
  static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
  return InitOnceExecuteOnce(&once, learn_user, NULL, NULL) ? &attributes : NULL;
}

static bool is_trusted(PSID who) {
  return EqualSid(who, user.token.User.Sid) || IsWellKnownSid(who, WinLocalSystemSid) ||
         IsWellKnownSid(who, WinBuiltinAdministratorsSid) || IsWellKnownSid(who, WinCreatorOwnerRightsSid);
}

static bool lets_others_write(ACL *list) {
  const ACCESS_MASK writing = FILE_WRITE_DATA | FILE_APPEND_DATA | FILE_DELETE_CHILD | DELETE | WRITE_DAC |
                              WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
  for (DWORD i = 0; i < list->AceCount; i++) {
    ACCESS_ALLOWED_ACE *entry = NULL;
    if (!GetAce(list, i, (void **)&entry)) return true;
    BYTE type = entry->Header.AceType;
    if (entry->Header.AceFlags & INHERIT_ONLY_ACE || type == ACCESS_DENIED_ACE_TYPE ||
        !(entry->Mask & writing))
      continue;
    if (type != ACCESS_ALLOWED_ACE_TYPE || !is_trusted(&entry->SidStart)) return true;
  }
  return false;
}

// With no list, as on FAT, anyone may do anything.
bool privacy_holds(HANDLE file) {
  PSID owner = NULL;
  ACL *list = NULL;
  PSECURITY_DESCRIPTOR whole = NULL;
  if (!privacy_attributes() ||
      GetSecurityInfo(file, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &owner,
                      NULL, &list, NULL, &whole) != ERROR_SUCCESS)
    return false;
  bool holds = owner && is_trusted(owner) && list && !lets_others_write(list);
  LocalFree(whole);
  return holds;
}

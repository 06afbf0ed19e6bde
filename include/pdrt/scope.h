/* Scopes: a tree of tables that give names to values.
 *
 * A name is any text but the empty one, and is copied. A child sees its ancestors' variables unless
 * it has its own of that name, even an empty one; a parent never sees its children's. A function
 * named `find` looks up through the ancestors; the others stay in the given scope.
 * Values are released with no lock held, so a destructor may call pdrt. */
#ifndef PDRT_SCOPE_H
#define PDRT_SCOPE_H

#include <pdrt/collector.h>
#include <pdrt/runtime.h>
#include <pdrt/scope_value.h>

PDRT_BEGIN_DECLARATIONS

/* ---- The tree ---- */

/* Makes a root. The runtime gives the tree its settings and its thread for background deletion;
 * with NULL, every deletion happens at once. */
PDRT_API pdrt_status pdrt_scope_create(pdrt_runtime *runtime, pdrt_scope **out_scope);

/* A child keeps its ancestors alive until it is released or deleted. */
PDRT_API pdrt_status pdrt_scope_create_child(pdrt_scope *parent, pdrt_scope **out_child);

PDRT_API void pdrt_scope_retain(pdrt_scope *scope);
/* Once it has no handle and no child left, a scope leaves its parent, finishes its background
 * deletions and releases its values. */
PDRT_API void pdrt_scope_release(pdrt_scope *scope);

/* False for a grandchild, a deleted child and NULL. */
PDRT_API bool pdrt_scope_has_child(pdrt_scope *parent, pdrt_scope *child);

typedef enum pdrt_deletion {
  PDRT_DELETE_DEFAULT, /* as the setting PDRT_EAGER_DELETE_SCOPE says */
  PDRT_DELETE_AT_ONCE,
  PDRT_DELETE_IN_BACKGROUND /* on the runtime's callback thread, unless PDRT_BENCHMARK is set */
} pdrt_deletion;

/* Takes a child and its descendants out of the tree, and releases their values when `deletion`
 * says. Their handles must still be released; until then they find nothing and refuse new
 * variables and children. Fails with PDRT_NOT_FOUND for a scope that is not a child of `parent`. */
PDRT_API pdrt_status pdrt_scope_delete_child(pdrt_scope *parent, pdrt_scope *child,
                                             pdrt_deletion deletion);

/* Deletes every child at once. */
PDRT_API pdrt_status pdrt_scope_delete_children(pdrt_scope *parent);

/* Finishes the background deletions of this scope's children, perhaps in the calling thread. */
PDRT_API pdrt_status pdrt_scope_wait(pdrt_scope *parent);

/* ---- Names ---- */

/* Adds an empty variable, unless this scope has one of that name. */
PDRT_API pdrt_status pdrt_scope_declare(pdrt_scope *scope, const char *name);

/* No tree generates a name twice, or one that the scope can already find. */
typedef struct pdrt_generated_name {
  char text[32];
} pdrt_generated_name;

PDRT_API pdrt_status pdrt_scope_declare_generated(pdrt_scope *scope, pdrt_generated_name *out_name);

/* Removes variables and releases their values. Names that the scope lacks are skipped. */
PDRT_API pdrt_status pdrt_scope_erase(pdrt_scope *scope, const char *const *names, size_t count);

/* Fails with PDRT_NOT_FOUND if this scope lacks `old_name`, and with PDRT_ALREADY_EXISTS if it has
 * `new_name`. */
PDRT_API pdrt_status pdrt_scope_rename(pdrt_scope *scope, const char *old_name,
                                       const char *new_name);
PDRT_API pdrt_status pdrt_scope_rename_generated(pdrt_scope *scope, const char *old_name,
                                                 pdrt_generated_name *out_name);

/* A copy of a scope's names, in the order in which they were given. */
typedef struct pdrt_name_list {
  size_t count;
  const char *const *names;
} pdrt_name_list;

PDRT_API pdrt_status pdrt_scope_list(pdrt_scope *scope, pdrt_name_list **out_list);
PDRT_API void pdrt_name_list_free(pdrt_name_list *list);

/* ---- Values. What comes out is a new reference, and a missing name is PDRT_NOT_FOUND. ---- */

/* Declares the variable if need be, retains the value and releases the old one. */
PDRT_API pdrt_status pdrt_scope_set(pdrt_scope *scope, const char *name, pdrt_scope_value value);

/* An empty variable gives the empty value. */
PDRT_API pdrt_status pdrt_scope_get(pdrt_scope *scope, const char *name,
                                    pdrt_scope_value *out_value);
PDRT_API pdrt_status pdrt_scope_find(pdrt_scope *scope, const char *name,
                                     pdrt_scope_value *out_value);

/* Gives the value, and leaves the variable empty. */
PDRT_API pdrt_status pdrt_scope_take(pdrt_scope *scope, const char *name,
                                     pdrt_scope_value *out_value);

/* Takes the values of these variables and gives them to pdrt_collector_add. The variables are empty
 * at once, so a value that one is given afterwards is safe. Those that are empty already are
 * skipped. A value counts with the bytes of its buffers, and an object with its own. */
PDRT_API pdrt_status pdrt_scope_collect(pdrt_scope *scope, const char *const *names, size_t count,
                                        pdrt_collector *collector, pdrt_collector_callback callback,
                                        void *user);

/* Gives the scope whose variable pdrt_scope_find would read. */
PDRT_API pdrt_status pdrt_scope_find_owner(pdrt_scope *scope, const char *name,
                                           pdrt_scope **out_owner);

/* The same as set, find and get, for vectors. An empty variable is PDRT_NOT_FOUND, and another kind
 * of value is PDRT_TYPE_MISMATCH. */
PDRT_API pdrt_status pdrt_scope_set_vector(pdrt_scope *scope, const char *name,
                                           pdrt_vector *vector);
PDRT_API pdrt_status pdrt_scope_find_vector(pdrt_scope *scope, const char *name,
                                            pdrt_vector **out_vector);
PDRT_API pdrt_status pdrt_scope_get_vector(pdrt_scope *scope, const char *name,
                                           pdrt_vector **out_vector);

PDRT_END_DECLARATIONS

#endif

/* The scope handle, for the files that share its work.
 *
 * Lock order: the tree's mutex, a scope's, then its parent's. None is held while a value is
 * released. */
#ifndef PDRT_SCOPE_SCOPE_H
#define PDRT_SCOPE_SCOPE_H

#include <pdrt/scope.h>
#include <sys/types.h>

#include "base/fork.h"
#include "base/ref.h"
#include "scope/table.h"
#include "timeline/completion.h"

/* What a root and all its descendants share, deleted ones too. It holds the runtime. */
typedef struct pdrt_scope_tree {
  pdrt_ref ref;
  pdrt_runtime *runtime; /* or NULL */
  pdrt_fork_guard fork_guard;
  pthread_mutex_t mutex;
  atomic_uint_least64_t generated_names;
} pdrt_scope_tree;

/* It holds its tree and its parent, but not its children. */
struct pdrt_scope {
  pdrt_ref ref;
  pdrt_scope_tree *tree;

  /* Guarded by the tree's mutex. A deleted scope's links belong to the list that it waits in. */
  pdrt_scope *children;
  pdrt_scope *prev, *next;

  /* Changed under both mutexes, and read under either. */
  pdrt_scope *parent;
  bool is_deleted;
  pdrt_fork_guard fork_guard;

  /* Guards all that follows. */
  pthread_mutex_t mutex;
  pdrt_table variables;
  pdrt_table deleted_variables; /* out of sight, but not yet released */

  /* Background deletion. `doomed` lists and holds deleted descendants, for `sweep` to empty. */
  pdrt_scope *doomed;
  pdrt_job sweep;
  pthread_cond_t swept;
  pid_t sweep_process; /* where it was posted */
  bool is_sweep_posted, is_sweeping;
  bool is_left_to_sweep; /* the scope has been destroyed, and its posted sweep frees it */
};

/* Fails for a deleted scope. One of the two mutexes is held. */
pdrt_status pdrt_scope_check_alive(const pdrt_scope *scope);

/* Looks in the scope and, unless `is_local`, in its ancestors. On success `*scope` is the owner,
 * whose mutex the caller then unlocks. Otherwise it gives NULL, and nothing is locked. */
pdrt_scope_variable *pdrt_scope_lock_variable(pdrt_scope **scope, const char *name, bool is_local);

/* Fails if any of the names is NULL. */
pdrt_status pdrt_scope_check_names(const char *const *names, size_t count);

/* Gives PDRT_NOT_FOUND, with a message. */
pdrt_status pdrt_scope_fail_missing(const char *name, bool is_local);

/* Finds a local variable, or adds it. The scope's mutex is held. */
pdrt_status pdrt_scope_find_or_add(pdrt_scope *scope, const char *name,
                                   pdrt_scope_variable **out_variable);

#endif

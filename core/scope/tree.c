/* Making and deleting scopes. Nothing here recurses, so a tree may be of any depth. */
#include <unistd.h>
#include <utlist.h>

#include "device/runtime.h"
#include "scope/scope.h"

static void destroy_tree(pdrt_ref *ref) {
  pdrt_scope_tree *tree = PDRT_CONTAINER_OF(ref, pdrt_scope_tree, ref);
  pdrt_runtime *runtime = tree->runtime;
  pdrt_fork_guard_destroy(&tree->fork_guard);
  pdrt_host_free(tree);
  pdrt_runtime_release(runtime);
}

static void free_scope(pdrt_scope *scope) {
  pthread_cond_destroy(&scope->swept);
  pdrt_fork_guard_destroy(&scope->fork_guard);
  pdrt_host_free(scope);
}

/* ---- Releasing what deleted scopes held ---- */

/* A forked process has neither its parent's thread nor its jobs, so it forgets their sweep. */
static void lock_for_sweeping(pdrt_scope *scope) {
  pthread_mutex_lock(&scope->mutex);
  if (!scope->is_sweep_posted || scope->sweep_process == getpid()) return;
  scope->is_sweep_posted = scope->is_sweeping = false;
  pthread_cond_init(&scope->swept, NULL);
}

/* Takes what awaits the scope's sweep, once no other thread is in the middle of one. */
static pdrt_scope *take_doomed(pdrt_scope *scope) {
  lock_for_sweeping(scope);
  pdrt_scope *doomed = scope->doomed;
  scope->doomed = NULL;
  while (scope->is_sweeping && !pdrt_completion_is_caller(scope->tree->runtime->timeline)) {
    pthread_cond_wait(&scope->swept, &scope->mutex);
  }
  pthread_mutex_unlock(&scope->mutex);
  return doomed;
}

/* Empties and releases each scope of a list, after the deletions that it had begun itself. */
static void empty_all(pdrt_scope *list) {
  while (list) {
    pdrt_scope *scope = list;
    pdrt_scope *earlier = take_doomed(scope);
    if (earlier) {
      DL_CONCAT(earlier, list);
      list = earlier;
      continue;
    }
    DL_DELETE(list, scope);
    pdrt_table_destroy(scope->deleted_variables);
    pdrt_scope_release(scope);
  }
}

static void sweep(pdrt_job *job, pdrt_status status) {
  (void)status;
  pdrt_scope *scope = PDRT_CONTAINER_OF(job, pdrt_scope, sweep);
  pthread_mutex_lock(&scope->mutex);
  while (scope->doomed) {
    pdrt_scope *doomed = scope->doomed;
    scope->doomed = NULL;
    scope->is_sweeping = true;
    pthread_mutex_unlock(&scope->mutex);
    empty_all(doomed);
    pthread_mutex_lock(&scope->mutex);
    scope->is_sweeping = false;
    pthread_cond_broadcast(&scope->swept);
  }
  scope->is_sweep_posted = false;
  bool is_last_user = scope->is_left_to_sweep;
  pthread_mutex_unlock(&scope->mutex);
  if (is_last_user) free_scope(scope);
}

/* ---- Lifetime ---- */

/* Gives the parent, whose reference passes to the caller. */
static pdrt_scope *destroy_one(pdrt_scope *scope) {
  pdrt_scope_tree *tree = scope->tree;
  pthread_mutex_lock(&tree->mutex);
  pdrt_scope *parent = scope->parent;
  if (parent) DL_DELETE(parent->children, scope);
  pthread_mutex_unlock(&tree->mutex);

  empty_all(take_doomed(scope));
  pdrt_table_destroy(scope->variables);

  pthread_mutex_lock(&scope->mutex);
  bool is_left_to_sweep = scope->is_left_to_sweep = scope->is_sweep_posted;
  pthread_mutex_unlock(&scope->mutex);
  if (!is_left_to_sweep) free_scope(scope);
  pdrt_ref_release(&tree->ref);
  return parent;
}

static void destroy(pdrt_ref *ref) {
  pdrt_scope *scope = PDRT_CONTAINER_OF(ref, pdrt_scope, ref);
  do {
    scope = destroy_one(scope);
  } while (scope && atomic_fetch_sub(&scope->ref.count, 1) == 1);
}

static pdrt_scope *new_scope(pdrt_scope_tree *tree) {
  pdrt_scope *scope = PDRT_NEW(pdrt_scope);
  if (!scope) return NULL;
  pdrt_ref_init(&scope->ref, destroy);
  pdrt_ref_retain(&tree->ref);
  scope->tree = tree;
  scope->sweep.run = sweep;
  pdrt_fork_guard_init(&scope->fork_guard, &scope->mutex, PDRT_LOCK_SCOPE, NULL);
  pthread_cond_init(&scope->swept, NULL);
  return scope;
}

pdrt_status pdrt_scope_create(pdrt_runtime *runtime, pdrt_scope **out_scope) {
  PDRT_REQUIRE(out_scope);
  pdrt_scope_tree *tree = PDRT_NEW(pdrt_scope_tree);
  if (!tree) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_ref_init(&tree->ref, destroy_tree);
  pdrt_runtime_retain(runtime);
  tree->runtime = runtime;
  pdrt_fork_guard_init(&tree->fork_guard, &tree->mutex, PDRT_LOCK_SCOPE_TREE, NULL);
  pdrt_scope *scope = new_scope(tree);
  pdrt_ref_release(&tree->ref);
  if (!scope) return PDRT_OUT_OF_HOST_MEMORY;
  *out_scope = scope;
  return PDRT_OK;
}

pdrt_status pdrt_scope_check_alive(const pdrt_scope *scope) {
  if (!scope->is_deleted) return PDRT_OK;
  return pdrt_fail(PDRT_INVALID_ARGUMENT, "the scope has been deleted, so it takes nothing new");
}

pdrt_status pdrt_scope_create_child(pdrt_scope *parent, pdrt_scope **out_child) {
  PDRT_REQUIRE(parent);
  PDRT_REQUIRE(out_child);
  pdrt_scope *child = new_scope(parent->tree);
  if (!child) return PDRT_OUT_OF_HOST_MEMORY;
  pthread_mutex_lock(&parent->tree->mutex);
  pdrt_status status = pdrt_scope_check_alive(parent);
  if (status == PDRT_OK) {
    pdrt_scope_retain(parent);
    child->parent = parent;
    DL_APPEND(parent->children, child);
  }
  pthread_mutex_unlock(&parent->tree->mutex);
  if (status == PDRT_OK) {
    *out_child = child;
  } else {
    pdrt_scope_release(child);
  }
  return status;
}

void pdrt_scope_retain(pdrt_scope *scope) {
  if (scope) pdrt_ref_retain(&scope->ref);
}

void pdrt_scope_release(pdrt_scope *scope) {
  if (scope) pdrt_ref_release(&scope->ref);
}

bool pdrt_scope_has_child(pdrt_scope *parent, pdrt_scope *child) {
  if (!parent || !child) return false;
  pthread_mutex_lock(&child->mutex);
  bool has_child = child->parent == parent;
  pthread_mutex_unlock(&child->mutex);
  return has_child;
}

/* ---- Deleting. The tree's mutex is held while scopes are cut out. ---- */

/* Moves a child to a list, unless it is already being destroyed. The caller or the list holds the
 * parent, so the child's reference is not its last. */
static void cut(pdrt_scope *parent, pdrt_scope *child, pdrt_scope **list) {
  if (!pdrt_ref_try_retain(&child->ref)) return;
  DL_DELETE(parent->children, child);
  DL_APPEND(*list, child);
  pthread_mutex_lock(&child->mutex);
  child->parent = NULL;
  child->is_deleted = true;
  child->deleted_variables = child->variables;
  child->variables = (pdrt_table){0};
  pthread_mutex_unlock(&child->mutex);
  atomic_fetch_sub(&parent->ref.count, 1);
}

static void cut_children(pdrt_scope *parent, pdrt_scope **list) {
  pdrt_scope *child, *next;
  DL_FOREACH_SAFE(parent->children, child, next) cut(parent, child, list);
}

/* Gives the list with all its descendants, children before their parents. */
static pdrt_scope *cut_descendants(pdrt_scope *list) {
  pdrt_scope *reversed = NULL;
  while (list) {
    pdrt_scope *scope = list;
    DL_DELETE(list, scope);
    DL_PREPEND(reversed, scope);
    cut_children(scope, &list);
  }
  return reversed;
}

static bool is_for_background(const pdrt_runtime *runtime, pdrt_deletion deletion) {
  if (!runtime || runtime->settings.benchmark) return false;
  if (deletion == PDRT_DELETE_DEFAULT) return !runtime->settings.eager_delete_scope;
  return deletion == PDRT_DELETE_IN_BACKGROUND;
}

/* Declines if no thread can be started. */
static bool hand_to_sweep(pdrt_scope *parent, pdrt_scope *list) {
  lock_for_sweeping(parent);
  if (!parent->is_sweep_posted) {
    parent->sweep_process = getpid();
    parent->is_sweep_posted =
        pdrt_job_post(&parent->sweep, parent->tree->runtime->timeline) == PDRT_OK;
  }
  bool accepts = parent->is_sweep_posted;
  if (accepts) DL_CONCAT(parent->doomed, list);
  pthread_mutex_unlock(&parent->mutex);
  return accepts;
}

pdrt_status pdrt_scope_delete_child(pdrt_scope *parent, pdrt_scope *child, pdrt_deletion deletion) {
  PDRT_REQUIRE(parent);
  PDRT_REQUIRE(child);
  if ((unsigned)deletion > PDRT_DELETE_IN_BACKGROUND) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%d is not a way to delete a scope", (int)deletion);
  }
  pdrt_scope_tree *tree = parent->tree;
  pdrt_scope *list = NULL;
  pthread_mutex_lock(&tree->mutex);
  if (child->tree == tree && child->parent == parent) cut(parent, child, &list);
  list = cut_descendants(list);
  bool is_handed_over =
      list && is_for_background(tree->runtime, deletion) && hand_to_sweep(parent, list);
  pthread_mutex_unlock(&tree->mutex);
  if (!list) return pdrt_fail(PDRT_NOT_FOUND, "the scope to delete is not a child of this one");
  if (!is_handed_over) empty_all(list);
  return PDRT_OK;
}

pdrt_status pdrt_scope_delete_children(pdrt_scope *parent) {
  PDRT_REQUIRE(parent);
  pdrt_scope *list = NULL;
  pthread_mutex_lock(&parent->tree->mutex);
  cut_children(parent, &list);
  list = cut_descendants(list);
  pthread_mutex_unlock(&parent->tree->mutex);
  empty_all(list);
  return PDRT_OK;
}

pdrt_status pdrt_scope_wait(pdrt_scope *parent) {
  PDRT_REQUIRE(parent);
  empty_all(take_doomed(parent));
  return PDRT_OK;
}

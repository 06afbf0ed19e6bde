#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scope/scopes.h"

static pdrt_runtime *new_runtime(const char *eager_delete, const char *benchmark) {
  pdrt_setting settings[] = {{"PDRT_EAGER_DELETE_SCOPE", eager_delete},
                             {"PDRT_BENCHMARK", benchmark}};
  pdrt_runtime *runtime;
  assert_ok(pdrt_runtime_create(&(pdrt_runtime_options){sizeof(pdrt_runtime_options), settings, 2},
                                &runtime));
  return runtime;
}

static void deleting_a_child_empties_its_whole_subtree(void **state) {
  (void)state;
  pdrt_scope *root = new_root(NULL), *stranger = new_root(NULL);
  pdrt_scope *child = new_child(root), *sibling = new_child(root), *leaf = new_child(child);
  atomic_int destructions = 0;
  pdrt_scope *all[] = {root, stranger, child, sibling, leaf};
  for (size_t i = 0; i < COUNT_OF(all); i++) set_counted(all[i], "x", &destructions);
  assert_true(pdrt_scope_has_child(root, child));
  assert_false(pdrt_scope_has_child(root, leaf));
  assert_fails(pdrt_scope_delete_child(root, leaf, PDRT_DELETE_AT_ONCE), PDRT_NOT_FOUND, "child");
  assert_fails(pdrt_scope_delete_child(stranger, child, PDRT_DELETE_AT_ONCE), PDRT_NOT_FOUND, "");
  assert_fails(pdrt_scope_delete_child(root, child, (pdrt_deletion)3), PDRT_INVALID_ARGUMENT, "3");

  assert_ok(pdrt_scope_delete_child(root, child, PDRT_DELETE_AT_ONCE));
  assert_int_equal(destructions, 2);
  assert_false(pdrt_scope_has_child(root, child));
  assert_true(pdrt_scope_has_child(root, sibling));
  pdrt_scope_value value;
  pdrt_scope *none;
  assert_fails(pdrt_scope_find(leaf, "x", &value), PDRT_NOT_FOUND, "'x'");
  assert_fails(pdrt_scope_declare(leaf, "y"), PDRT_INVALID_ARGUMENT, "deleted");
  assert_fails(pdrt_scope_create_child(child, &none), PDRT_INVALID_ARGUMENT, "deleted");
  assert_fails(pdrt_scope_delete_child(root, child, PDRT_DELETE_AT_ONCE), PDRT_NOT_FOUND, "child");

  assert_ok(pdrt_scope_delete_children(root));
  assert_int_equal(destructions, 3);
  for (size_t i = 0; i < COUNT_OF(all); i++) pdrt_scope_release(all[i]);
  assert_int_equal(destructions, 5);
}

static void a_child_keeps_its_ancestors_and_the_runtime_alive(void **state) {
  (void)state;
  size_t blocks = host_counts.live;
  pdrt_runtime *runtime = new_runtime("0", "0");
  pdrt_scope *root = new_root(runtime), *child = new_child(root), *leaf = new_child(child);
  atomic_int destructions = 0;
  set_counted(root, "x", &destructions);
  pdrt_runtime_release(runtime);
  pdrt_scope_release(root);
  pdrt_scope_release(child);
  assert_ptr_equal(found_data(leaf, "x"), &destructions);
  pdrt_scope_release(leaf);
  assert_int_equal(destructions, 1);
  assert_int_equal(host_counts.live, blocks);
}

static void deep_trees_need_no_stack(void **state) {
  (void)state;
  for (int way = 0; way < 2; way++) {
    pdrt_scope *root = new_root(NULL), *leaf = new_child(root);
    atomic_int destructions = 0;
    set_counted(leaf, "x", &destructions);
    for (int depth = 0; depth < 300000; depth++) {
      pdrt_scope *parent = leaf;
      leaf = new_child(parent);
      pdrt_scope_release(parent);
    }
    assert_ptr_equal(found_data(leaf, "x"), &destructions);
    if (way) assert_ok(pdrt_scope_delete_children(root));
    assert_int_equal(destructions, way);
    pdrt_scope_release(leaf);
    assert_int_equal(destructions, 1);
    pdrt_scope_release(root);
  }
}

static void a_million_dropped_scopes_leave_nothing_behind(void **state) {
  (void)state;
  pdrt_scope *root = new_root(pdrt_device_runtime(device));
  size_t blocks = host_counts.live;
  for (int i = 0; i < 1000000; i++) {
    pdrt_scope *child = new_child(root);
    if (i % 16 == 0) assert_ok(pdrt_scope_declare(child, "x"));
    if (i % 2) {
      assert_ok(pdrt_scope_delete_child(
          root, child, i % 100 == 1 ? PDRT_DELETE_IN_BACKGROUND : PDRT_DELETE_AT_ONCE));
    }
    pdrt_scope_release(child);
  }
  assert_ok(pdrt_scope_wait(root));
  assert_int_equal(host_counts.live, blocks);
  pdrt_scope_release(root);
}

/* ---- Background deletion ---- */

/* An object that tells when and where its destructor starts, and may then take its time. */
typedef struct witness {
  sem_t has_started;
  pthread_t thread;
  bool is_slow;
  atomic_bool has_finished;
} witness;

static void testify(void *data) {
  witness *self = data;
  self->thread = pthread_self();
  sem_post(&self->has_started);
  if (self->is_slow) usleep(20000);
  self->has_finished = true;
}

/* Returns once the destructor has started, and says whether another thread runs it. */
static bool delete_witness(pdrt_scope *parent, witness *self, pdrt_deletion deletion) {
  pdrt_scope *child = new_child(parent);
  sem_init(&self->has_started, 0, 0);
  assert_ok(set_object(child, "x", self, testify));
  assert_ok(pdrt_scope_delete_child(parent, child, deletion));
  assert_false(pdrt_scope_has_child(parent, child));
  pdrt_scope_release(child);
  sem_wait(&self->has_started);
  return !pthread_equal(self->thread, pthread_self());
}

static void settings_choose_where_a_scope_is_deleted(void **state) {
  (void)state;
  static const struct {
    const char *eager_delete, *benchmark;
    bool is_in_background[3]; /* by pdrt_deletion */
  } cases[] = {{"1", "0", {false, false, true}},
               {"0", "0", {true, false, true}},
               {"0", "1", {false, false, false}},
               {NULL, NULL, {false, false, false}}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    pdrt_runtime *runtime =
        cases[i].benchmark ? new_runtime(cases[i].eager_delete, cases[i].benchmark) : NULL;
    pdrt_scope *root = new_root(runtime);
    for (pdrt_deletion way = PDRT_DELETE_DEFAULT; way <= PDRT_DELETE_IN_BACKGROUND; way++) {
      witness seen = {0};
      assert_int_equal(delete_witness(root, &seen, way), cases[i].is_in_background[way]);
      assert_ok(pdrt_scope_wait(root));
      assert_true(seen.has_finished);
    }
    pdrt_scope_release(root);
    pdrt_runtime_release(runtime);
  }
}

static void a_background_deletion_never_outlives_its_parent(void **state) {
  (void)state;
  pdrt_scope *root = new_root(pdrt_device_runtime(device));
  for (int way = 0; way < 2; way++) {
    pdrt_scope *parent = new_child(root), *queued = new_child(parent);
    witness running = {.is_slow = true};
    atomic_int destructions = 0;
    set_counted(queued, "x", &destructions);
    assert_true(delete_witness(parent, &running, PDRT_DELETE_IN_BACKGROUND));
    assert_ok(pdrt_scope_delete_child(parent, queued, PDRT_DELETE_IN_BACKGROUND));
    if (way) {
      assert_ok(pdrt_scope_delete_children(root));
    } else {
      pdrt_scope_release(parent);
    }
    assert_true(running.has_finished);
    assert_int_equal(destructions, 1);
    if (way) pdrt_scope_release(parent);
    pdrt_scope_release(queued);
  }
  pdrt_scope_release(root);
}

static void a_background_deletion_never_outlives_the_runtime(void **state) {
  (void)state;
  size_t blocks = host_counts.live;
  for (int round = 0; round < 100; round++) {
    pdrt_runtime *runtime = new_runtime("0", "0");
    pdrt_scope *root = new_root(runtime), *child = new_child(root);
    atomic_int destructions = 0;
    pdrt_runtime_release(runtime);
    set_counted(child, "x", &destructions);
    assert_ok(pdrt_scope_delete_child(root, child, PDRT_DELETE_DEFAULT));
    pdrt_scope_release(child);
    pdrt_scope_release(root);
    assert_int_equal(destructions, 1);
    assert_int_equal(host_counts.live, blocks);
  }
}

static void a_forked_process_does_not_wait_for_its_parents_deletion(void **state) {
  (void)state;
  pdrt_scope *root = new_root(pdrt_device_runtime(device));
  witness running = {.is_slow = true};
  assert_true(delete_witness(root, &running, PDRT_DELETE_IN_BACKGROUND));
  pid_t process = fork();
  if (!process) {
    alarm(20);
    _exit(pdrt_scope_wait(root));
  }
  int status;
  assert_int_equal(waitpid(process, &status, 0), process);
  assert_int_equal(status, 0);
  pdrt_scope_release(root);
}

typedef struct last_holder {
  pdrt_scope *parent;
  sem_t may_release, has_released;
} last_holder;

static void release_parent(void *data) {
  last_holder *self = data;
  sem_wait(&self->may_release);
  pdrt_scope_release(self->parent);
  sem_post(&self->has_released);
}

static void a_destructor_in_the_background_may_release_the_parent(void **state) {
  (void)state;
  static last_holder holder;
  holder.parent = new_root(pdrt_device_runtime(device));
  sem_init(&holder.may_release, 0, 0);
  sem_init(&holder.has_released, 0, 0);
  pdrt_scope *child = new_child(holder.parent);
  atomic_int destructions = 0;
  set_counted(holder.parent, "x", &destructions);
  assert_ok(set_object(child, "x", &holder, release_parent));
  assert_ok(pdrt_scope_delete_child(holder.parent, child, PDRT_DELETE_IN_BACKGROUND));
  pdrt_scope_release(child);
  sem_post(&holder.may_release);
  sem_wait(&holder.has_released);
  assert_int_equal(destructions, 1);
}

/* ---- Threads ---- */

enum { THREADS = 4, ROUNDS = 3000 };

typedef struct shared_tree {
  pdrt_scope *root;
  pdrt_collector *collector;
  atomic_int made, destroyed, wrong_results;
  atomic_uint seeds;
} shared_tree;

/* Another thread may delete the scopes at any time, so only the root's answers are certain. */
static void act(shared_tree *tree, pdrt_scope *child, pdrt_scope *leaf, uint64_t choice) {
  pdrt_scope *owner = NULL;
  pdrt_generated_name name;
  const char *names[] = {name.text, "shared"};
  pdrt_status status = PDRT_OK;
  tree->made++;
  (void)set_object(choice % 2 ? leaf : tree->root, "shared", &tree->destroyed, count_destruction);
  if (pdrt_scope_find_owner(leaf, "fixed", &owner) == PDRT_OK && owner != tree->root) {
    tree->wrong_results++;
  }
  pdrt_scope_release(owner);
  switch (choice / 2) {
    case 0:
      status = pdrt_scope_delete_children(tree->root);
      break;
    case 1:
      (void)pdrt_scope_delete_child(child, leaf, PDRT_DELETE_IN_BACKGROUND);
      break;
    case 2:
      (void)pdrt_scope_delete_child(tree->root, child, PDRT_DELETE_IN_BACKGROUND);
      break;
    case 3:
      status = pdrt_scope_declare_generated(tree->root, &name);
      if (status == PDRT_OK) status = pdrt_scope_rename_generated(tree->root, name.text, &name);
      if (status == PDRT_OK) status = pdrt_scope_erase(tree->root, names, 1);
      break;
    case 4:
      status = pdrt_scope_collect(tree->root, &names[1], 1, tree->collector, NULL, NULL);
      break;
    default:
      status = pdrt_scope_wait(tree->root);
  }
  tree->wrong_results += status != PDRT_OK;
}

static void *use_tree(void *data) {
  shared_tree *tree = data;
  uint64_t seed = tree->seeds++;
  for (int round = 0; round < ROUNDS; round++) {
    pdrt_scope *child = NULL, *leaf = NULL;
    tree->wrong_results += pdrt_scope_create_child(tree->root, &child) != PDRT_OK;
    if (pdrt_scope_create_child(child, &leaf) == PDRT_OK) {
      act(tree, child, leaf, test_random_below(&seed, 12));
    }
    pdrt_scope_release(child);
    pdrt_scope_release(leaf);
  }
  return NULL;
}

static void threads_share_a_tree_and_a_collector(void **state) {
  (void)state;
  shared_tree tree = {new_root(pdrt_device_runtime(device))};
  pdrt_collector_options options = {sizeof options, .threshold = 50};
  assert_ok(pdrt_collector_create(device, &options, &tree.collector));
  assert_ok(pdrt_scope_declare(tree.root, "fixed"));
  assert_ok(pdrt_scope_declare(tree.root, "shared"));
  pthread_t threads[THREADS];
  for (size_t i = 0; i < THREADS; i++) {
    assert_int_equal(pthread_create(&threads[i], NULL, use_tree, &tree), 0);
  }
  for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  pdrt_collector_release(tree.collector);
  pdrt_scope_release(tree.root);
  assert_int_equal(tree.wrong_results, 0);
  assert_true(tree.made > ROUNDS);
  assert_int_equal(tree.destroyed, tree.made);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      value_test(deleting_a_child_empties_its_whole_subtree),
      value_test(a_child_keeps_its_ancestors_and_the_runtime_alive),
      value_test(deep_trees_need_no_stack),
      value_test(a_million_dropped_scopes_leave_nothing_behind),
      value_test(settings_choose_where_a_scope_is_deleted),
      value_test(a_background_deletion_never_outlives_its_parent),
      value_test(a_background_deletion_never_outlives_the_runtime),
      value_test(a_forked_process_does_not_wait_for_its_parents_deletion),
      value_test(a_destructor_in_the_background_may_release_the_parent),
      value_test(threads_share_a_tree_and_a_collector),
  };
  return run_value_tests(tests, COUNT_OF(tests));
}

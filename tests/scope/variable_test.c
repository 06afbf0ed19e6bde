#include <stdio.h>

#include "scope/scopes.h"

/* `expected` has each name followed by a space. */
static void assert_names(pdrt_scope *scope, const char *expected) {
  pdrt_name_list *list;
  assert_ok(pdrt_scope_list(scope, &list));
  char text[256] = "";
  for (size_t i = 0, length = 0; i < list->count; i++) {
    length += (size_t)snprintf(text + length, sizeof text - length, "%s ", list->names[i]);
  }
  pdrt_name_list_free(list);
  assert_string_equal(text, expected);
}

static void a_variable_holds_its_value_until_it_is_taken_or_replaced(void **state) {
  (void)state;
  pdrt_scope *scope = new_root(NULL);
  atomic_int first = 0, second = 0;
  assert_ok(pdrt_scope_declare(scope, "x"));
  assert_null(found_data(scope, "x"));
  set_counted(scope, "x", &first);
  assert_ok(pdrt_scope_declare(scope, "x"));
  assert_ptr_equal(found_data(scope, "x"), &first);
  set_counted(scope, "x", &second);
  assert_int_equal(first, 1);

  pdrt_scope_value value;
  assert_ok(pdrt_scope_take(scope, "x", &value));
  assert_null(found_data(scope, "x"));
  pdrt_scope_release(scope);
  assert_int_equal(value.kind, PDRT_VALUE_OBJECT);
  assert_int_equal(second, 0);
  pdrt_scope_value_release(value);
  assert_int_equal(second, 1);
}

static void a_child_shadows_its_parent_which_cannot_see_it(void **state) {
  (void)state;
  pdrt_scope *root = new_root(NULL), *child = new_child(root), *leaf = new_child(child), *owner;
  atomic_int outer = 0, inner = 0;
  pdrt_scope_value value;
  set_counted(root, "x", &outer);
  assert_ptr_equal(found_data(leaf, "x"), &outer);
  assert_fails(pdrt_scope_get(leaf, "x", &value), PDRT_NOT_FOUND, "'x'");
  assert_fails(pdrt_scope_take(leaf, "x", &value), PDRT_NOT_FOUND, "'x'");

  assert_ok(pdrt_scope_declare(child, "x"));
  assert_null(found_data(leaf, "x"));
  set_counted(child, "x", &inner);
  assert_ptr_equal(found_data(leaf, "x"), &inner);
  assert_ptr_equal(found_data(root, "x"), &outer);
  assert_ok(pdrt_scope_find_owner(leaf, "x", &owner));
  assert_ptr_equal(owner, child);
  pdrt_scope_release(owner);

  assert_ok(pdrt_scope_declare(leaf, "y"));
  assert_fails(pdrt_scope_find(child, "y", &value), PDRT_NOT_FOUND, "or its ancestors");
  assert_fails(pdrt_scope_find_owner(root, "y", &owner), PDRT_NOT_FOUND, "'y'");
  pdrt_scope_release(root);
  pdrt_scope_release(child);
  pdrt_scope_release(leaf);
}

static void a_vector_lookup_says_what_it_found_instead(void **state) {
  (void)state;
  pdrt_scope *root = new_root(NULL), *child = new_child(root);
  pdrt_vector *vector = vector_of(PDRT_F32, pdrt_shape_1d(1), NULL), *found = NULL;
  assert_ok(pdrt_scope_set_vector(root, "w", vector));
  assert_ok(pdrt_scope_declare(root, "empty"));
  assert_ok(set_object(root, "object", NULL, NULL));
  assert_fails(pdrt_scope_get_vector(child, "w", &found), PDRT_NOT_FOUND, "'w'");
  assert_fails(pdrt_scope_find_vector(child, "empty", &found), PDRT_NOT_FOUND, "holds nothing");
  assert_fails(pdrt_scope_find_vector(child, "object", &found), PDRT_TYPE_MISMATCH, "an object");
  assert_null(found);
  assert_ok(pdrt_scope_find_vector(child, "w", &found));
  assert_ptr_equal(keep(found), vector);
  assert_ok(pdrt_scope_get_vector(root, "w", &found));
  assert_ptr_equal(keep(found), vector);
  pdrt_scope_release(child);
  pdrt_scope_release(root);
}

static void erasing_is_local_and_skips_unknown_names(void **state) {
  (void)state;
  pdrt_scope *root = new_root(NULL), *child = new_child(root);
  atomic_int destructions = 0;
  set_counted(root, "b", &destructions);
  assert_names(child, "");
  const char *names[] = {"d", "c", "b", "größe"};
  for (size_t i = 0; i < COUNT_OF(names); i++) set_counted(child, names[i], &destructions);
  assert_names(child, "d c b größe ");
  assert_fails(pdrt_scope_erase(child, (const char *[]){"d", NULL}, 2), PDRT_INVALID_ARGUMENT,
               "names[1]");
  assert_ok(pdrt_scope_erase(child, (const char *[]){"b", "unknown", "c", "b"}, 4));
  assert_int_equal(destructions, 2);
  assert_names(child, "d größe ");
  assert_names(root, "b ");
  pdrt_scope_release(child);
  pdrt_scope_release(root);
}

static void renaming_needs_the_old_name_and_a_free_new_one(void **state) {
  (void)state;
  pdrt_scope *scope = new_root(NULL);
  atomic_int destructions = 0;
  pdrt_generated_name name;
  set_counted(scope, "a", &destructions);
  assert_ok(pdrt_scope_declare(scope, "b"));
  assert_fails(pdrt_scope_rename(scope, "c", "d"), PDRT_NOT_FOUND, "'c'");
  assert_fails(pdrt_scope_rename_generated(scope, "c", &name), PDRT_NOT_FOUND, "'c'");
  assert_fails(pdrt_scope_rename(scope, "a", "b"), PDRT_ALREADY_EXISTS, "'b'");
  assert_fails(pdrt_scope_rename(scope, "a", ""), PDRT_INVALID_ARGUMENT, "empty");
  assert_names(scope, "a b ");

  assert_ok(pdrt_scope_rename(scope, "a", "c"));
  assert_names(scope, "b c ");
  assert_ok(pdrt_scope_rename_generated(scope, "c", &name));
  assert_ptr_equal(found_data(scope, name.text), &destructions);
  assert_fails(pdrt_scope_rename(scope, "c", "a"), PDRT_NOT_FOUND, "'c'");
  assert_int_equal(destructions, 0);
  pdrt_scope_release(scope);
}

static void generated_names_never_collide(void **state) {
  (void)state;
  pdrt_scope *root = new_root(NULL), *child = new_child(root);
  pdrt_generated_name name;
  assert_ok(pdrt_scope_declare_generated(child, &name));
  assert_ok(pdrt_scope_declare_generated(child, &name));
  assert_ok(pdrt_scope_erase(child, (const char *[]){"generated.0"}, 1));
  assert_ok(pdrt_scope_declare(child, "generated.2"));
  assert_ok(pdrt_scope_declare(root, "generated.3"));
  assert_ok(pdrt_scope_declare_generated(child, &name));
  assert_string_equal(name.text, "generated.4");
  assert_ok(pdrt_scope_declare_generated(root, &name));
  assert_names(child, "generated.1 generated.2 generated.4 ");
  assert_names(root, "generated.3 generated.5 ");
  pdrt_scope_release(child);
  pdrt_scope_release(root);
}

static void bad_values_are_refused(void **state) {
  (void)state;
  pdrt_scope *scope = new_root(NULL);
  assert_fails(pdrt_scope_set(scope, "x", (pdrt_scope_value){PDRT_VALUE_VECTOR}),
               PDRT_INVALID_ARGUMENT, "a vector, but its handle is NULL");
  assert_fails(pdrt_scope_set(scope, "x", (pdrt_scope_value){(pdrt_value_kind)9, {scope}}),
               PDRT_INVALID_ARGUMENT, "9 is not");
  assert_fails(pdrt_scope_set_vector(scope, "x", NULL), PDRT_INVALID_ARGUMENT, "vector is NULL");
  assert_fails(pdrt_scope_declare(scope, NULL), PDRT_INVALID_ARGUMENT, "name is NULL");
  assert_fails(pdrt_scope_declare(scope, ""), PDRT_INVALID_ARGUMENT, "empty");
  assert_names(scope, "");
  pdrt_scope_release(scope);
}

static void a_large_table_finds_each_name_that_is_not_erased(void **state) {
  (void)state;
  static char marks[20000];
  char name[32];
  pdrt_scope *scope = new_root(NULL);
  for (size_t i = 0; i < 2 * COUNT_OF(marks); i++) {
    size_t index = i % COUNT_OF(marks);
    snprintf(name, sizeof name, "layer%zu.weight", index);
    if (i == index) assert_ok(set_object(scope, name, &marks[index], NULL));
    assert_ptr_equal(found_data(scope, name), &marks[index]);
  }
  for (size_t i = 0; i < COUNT_OF(marks); i += 3) {
    snprintf(name, sizeof name, "layer%zu.weight", i);
    assert_ok(pdrt_scope_erase(scope, (const char *[]){name}, 1));
  }
  for (size_t i = 0; i < COUNT_OF(marks); i++) {
    pdrt_scope_value value;
    snprintf(name, sizeof name, "layer%zu.weight", i);
    if (i % 3) {
      assert_ptr_equal(found_data(scope, name), &marks[i]);
    } else {
      assert_fails(pdrt_scope_get(scope, name, &value), PDRT_NOT_FOUND, name);
    }
  }
  pdrt_scope_release(scope);
}

static void declare_in_scope(void *scope) {
  pdrt_generated_name name;
  (void)pdrt_scope_declare_generated(scope, &name);
}

static void a_destructor_may_use_the_scope(void **state) {
  (void)state;
  pdrt_scope *root = new_root(NULL), *child = new_child(root);
  assert_ok(set_object(root, "x", root, declare_in_scope));
  assert_ok(set_object(root, "x", root, declare_in_scope));
  assert_ok(pdrt_scope_erase(root, (const char *[]){"x"}, 1));
  assert_ok(set_object(child, "x", root, declare_in_scope));
  assert_ok(pdrt_scope_delete_children(root));
  assert_names(root, "generated.0 generated.1 generated.2 ");
  pdrt_scope_release(child);
  pdrt_scope_release(root);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      value_test(a_variable_holds_its_value_until_it_is_taken_or_replaced),
      value_test(a_child_shadows_its_parent_which_cannot_see_it),
      value_test(a_vector_lookup_says_what_it_found_instead),
      value_test(erasing_is_local_and_skips_unknown_names),
      value_test(renaming_needs_the_old_name_and_a_free_new_one),
      value_test(generated_names_never_collide),
      value_test(bad_values_are_refused),
      value_test(a_large_table_finds_each_name_that_is_not_erased),
      value_test(a_destructor_may_use_the_scope),
  };
  return run_value_tests(tests, COUNT_OF(tests));
}

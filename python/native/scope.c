/* pdrt.Scope. */
#include "array.h"

int py_to_scope(PyObject *object, void *out_scope) {
  return py_to_handle(object, &py_scope_class, out_scope);
}

static PyObject *create(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
  PyObject *parent_object = Py_None;
  pdrt_scope *parent = NULL, *scope;
  if (!PY_PARSE("|O:Scope", PY_NAMES("parent"), &parent_object) ||
      (parent_object != Py_None && !py_to_scope(parent_object, &parent)) ||
      !py_check(parent ? pdrt_scope_create_child(parent, &scope)
                       : pdrt_scope_create(NULL, &scope))) {
    return NULL;
  }
  return py_adopt(&py_scope_class, scope);
}

static void release(void *scope) {
  pdrt_scope_release(scope);
}

static PyObject *find(PyObject *self, PyObject *key) {
  const char *name = py_text(key);
  pdrt_vector *vector;
  if (!name || !py_check(pdrt_scope_find_vector(py_handle_of(self), name, &vector))) return NULL;
  return py_adopt(&py_vector_class, vector);
}

static bool erase(pdrt_scope *scope, const char *name) {
  pdrt_scope_value value;
  if (!py_check(pdrt_scope_get(scope, name, &value))) return false;
  pdrt_scope_value_release(value);
  return py_check(pdrt_scope_erase(scope, &name, 1));
}

static bool store(pdrt_scope *scope, const char *name, PyObject *value) {
  PyObject *vector = py_wrap(value, NULL, false);
  bool is_stored = vector && py_check(pdrt_scope_set_vector(scope, name, py_handle_of(vector)));
  Py_XDECREF(vector);
  return is_stored;
}

static int assign(PyObject *self, PyObject *key, PyObject *value) {
  pdrt_scope *scope = py_handle_of(self);
  const char *name = py_text(key);
  return name && (value ? store(scope, name, value) : erase(scope, name)) ? 0 : -1;
}

static int contains(PyObject *self, PyObject *key) {
  const char *name = py_text(key);
  if (!name) return -1;
  pdrt_scope *owner;
  pdrt_status status = pdrt_scope_find_owner(py_handle_of(self), name, &owner);
  if (status == PDRT_NOT_FOUND) return false;
  if (!py_check(status)) return -1;
  pdrt_scope_release(owner);
  return true;
}

static PyObject *names(PyObject *self, PyObject *Py_UNUSED(unused)) {
  pdrt_name_list *found;
  if (!py_check(pdrt_scope_list(py_handle_of(self), &found))) return NULL;
  PyObject *list = PyList_New(0);
  for (size_t i = 0; list && i < found->count; i++) {
    py_append(&list, PyUnicode_FromString(found->names[i]));
  }
  pdrt_name_list_free(found);
  return list;
}

static PyObject *rename_variable(PyObject *self, PyObject *args, PyObject *kwargs) {
  const char *old_name, *new_name;
  return py_none_if(PY_PARSE("ss:rename", PY_NAMES("old", "new"), &old_name, &new_name) &&
                    py_check(pdrt_scope_rename(py_handle_of(self), old_name, new_name)));
}

static PyObject *delete_children(PyObject *self, PyObject *Py_UNUSED(unused)) {
  return py_none_if(PY_UNLOCKED(pdrt_scope_delete_children(py_handle_of(self))));
}

static PyMethodDef methods[] = {
    {"names", names, METH_NOARGS, "names($self)\n--\n\nIts own names, without its ancestors'."},
    {"rename", PY_WITH_KEYWORDS(rename_variable),
     "rename($self, old, new)\n--\n\nGives one of its own variables a name that is free."},
    {"delete_children", delete_children, METH_NOARGS,
     "delete_children($self)\n--\n\nDeletes all its descendants, and releases their vectors."},
    {NULL}};

static PyMappingMethods mapping = {.mp_subscript = find, .mp_ass_subscript = assign};
static PySequenceMethods membership = {.sq_contains = contains};

py_class py_scope_class = {
    .type = {PyVarObject_HEAD_INIT(NULL, 0).tp_name = "pdrt.Scope",
             .tp_doc = "Scope(parent=None)\n--\n\n"
                       "A table of vectors by name. scope[name] and `in` look up through its\n"
                       "ancestors; assignment and `del` stay in it. An assigned array is wrapped.",
             .tp_new = create, .tp_methods = methods, .tp_as_mapping = &mapping,
             .tp_as_sequence = &membership},
    .release = release,
    .release_may_wait = true};

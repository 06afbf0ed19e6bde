/* What the classes around pdrt's handles have in common. */
#include "native.h"

static void release(const py_class *class, void *handle) {
  if (class->release_may_wait) py_unlock();
  class->release(handle);
  if (class->release_may_wait) py_relock(PDRT_OK);
}

void py_handle_free(PyObject *object) {
  release((py_class *)Py_TYPE(object), py_handle_of(object));
  PyObject_Free(object);
}

static PyObject *compare(PyObject *self, PyObject *other, int operation) {
  if (!Py_IS_TYPE(other, Py_TYPE(self)) || (operation != Py_EQ && operation != Py_NE)) {
    Py_RETURN_NOTIMPLEMENTED;
  }
  return PyBool_FromLong((py_handle_of(self) == py_handle_of(other)) == (operation == Py_EQ));
}

static Py_hash_t hash(PyObject *self) {
  return (Py_hash_t)((uintptr_t)py_handle_of(self) / sizeof(void *));
}

bool py_class_add(PyObject *module, py_class *class) {
  PyTypeObject *type = &class->type;
  if (!type->tp_basicsize) type->tp_basicsize = sizeof(py_handle);
  if (!type->tp_dealloc) type->tp_dealloc = py_handle_free;
  type->tp_flags |= Py_TPFLAGS_DEFAULT;
  type->tp_richcompare = compare;
  type->tp_hash = hash;
  return PyModule_AddType(module, type) == 0;
}

PyObject *py_adopt(py_class *class, void *handle) {
  PyObject *object = PyType_GenericAlloc(&class->type, 0);
  if (object) {
    ((py_handle *)object)->handle = handle;
  } else {
    release(class, handle);
  }
  return object;
}

int py_to_handle(PyObject *object, py_class *class, void *out_handle) {
  if (!py_is(object, class)) {
    PyErr_Format(PyExc_TypeError, "expected a %s, not %s", class->type.tp_name,
                 Py_TYPE(object)->tp_name);
    return false;
  }
  memcpy(out_handle, &((py_handle *)object)->handle, sizeof(void *));
  return true;
}

#include "loan.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>

typedef struct loan {
  PyObject *owner;
  const pdrt_buffer *read_only_buffer; /* set while it is in `read_only_buffers` */
  struct loan *next;                   /* in `ended` */
} loan;

/* Guards the writing of all three, and the reading of the tree. No holder waits for the GIL. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(loan *) ended;
static void *read_only_buffers; /* a tree of <search.h> */
static bool is_exiting;
static atomic_size_t read_only_count;

static void lock(void) {
  pthread_mutex_lock(&mutex);
}

static void unlock(void) {
  pthread_mutex_unlock(&mutex);
}

static int compare_addresses(const void *a, const void *b) {
  return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static loan *take_ended(void) {
  lock();
  loan *first = ended;
  if (first) ended = first->next;
  unlock();
  return first;
}

/* An owner may hold further loans. Those join this loop, so that a long chain needs no stack. */
void py_loans_settle(void) {
  static _Thread_local bool is_settling;
  if (!atomic_load_explicit(&ended, memory_order_relaxed) || is_settling) return;
  is_settling = true;
  for (loan *self; (self = take_ended());) {
    Py_DECREF(self->owner);
    free(self);
  }
  is_settling = false;
}

static int settle_pending(void *Py_UNUSED(argument)) {
  py_loans_settle();
  return 0;
}

static void end_loan(void *user, void *Py_UNUSED(address)) {
  loan *self = user;
  lock();
  if (self->read_only_buffer) {
    tdelete(self->read_only_buffer, &read_only_buffers, compare_addresses);
    read_only_count--;
  }
  self->next = ended;
  ended = self;
  bool has_gil = !is_exiting && PyGILState_Check();
  /* If Python's queue is full, the next call into pdrt settles the loan. */
  if (!is_exiting && !has_gil && !self->next) (void)Py_AddPendingCall(settle_pending, NULL);
  unlock();
  if (has_gil) py_loans_settle();
}

static bool mark_read_only(loan *self, const pdrt_buffer *buffer) {
  lock();
  bool is_marked = tsearch(buffer, &read_only_buffers, compare_addresses) != NULL;
  if (is_marked) {
    self->read_only_buffer = buffer;
    read_only_count++;
  }
  unlock();
  return is_marked || PyErr_NoMemory();
}

/* The producer of device memory has ordered the default stream after its own work. This passes that
 * order on to the other streams. */
static pdrt_status claim_on_default_stream(pdrt_vector *vector) {
  pdrt_buffer *buffer = pdrt_vector_buffer(vector);
  pdrt_stream *stream = pdrt_device_stream(pdrt_vector_device(vector));
  pdrt_bracket *bracket;
  PDRT_TRY(pdrt_stream_begin(stream, NULL, 0, &buffer, 1, &bracket));
  return pdrt_stream_end(bracket);
}

bool py_loan_wrap(const py_array *array, pdrt_device *device, pdrt_shape shape,
                  pdrt_vector **out_vector) {
  if (array->gpu && device && device != array->gpu) {
    return PY_FAIL(PDRT_INVALID_ARGUMENT, "the memory is on %s:%u, and not on the given device",
                   pdrt_device_backend(array->gpu), pdrt_device_index(array->gpu));
  }
  if (!device) device = array->gpu ? array->gpu : py_cpu();
  if (!device) return false;
  loan *self = calloc(1, sizeof *self);
  if (!self) return PyErr_NoMemory();
  pdrt_memory_kind kind = array->gpu ? PDRT_MEMORY_DEVICE : PDRT_MEMORY_HOST;
  pdrt_vector *vector;
  if (!py_check(pdrt_vector_wrap(device, kind, array->address, array->type, shape, end_loan, self,
                                 &vector))) {
    free(self);
    return false;
  }
  self->owner = Py_NewRef(array->owner);
  if ((array->is_read_only && !mark_read_only(self, pdrt_vector_buffer(vector))) ||
      (array->gpu && !PY_UNLOCKED(claim_on_default_stream(vector)))) {
    pdrt_vector_release(vector);
    return false;
  }
  *out_vector = vector;
  return true;
}

bool py_has_read_only_loans(void) {
  return read_only_count != 0;
}

bool py_is_read_only(const pdrt_vector *vector) {
  if (!py_has_read_only_loans()) return false;
  lock();
  bool is_found = tfind(pdrt_vector_buffer(vector), &read_only_buffers, compare_addresses) != NULL;
  unlock();
  return is_found;
}

PyObject *py_fail_read_only(const char *role) {
  return PY_FAIL(PDRT_INVALID_ARGUMENT, "'%s' is read-only", role);
}

bool py_check_writable(const pdrt_vector *vector, const char *role) {
  return !py_is_read_only(vector) || py_fail_read_only(role);
}

static PyObject *note_exit(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(argument)) {
  lock();
  is_exiting = true;
  unlock();
  py_loans_settle();
  Py_RETURN_NONE;
}

bool py_loans_start(void) {
  static PyMethodDef handler = {"_note_exit", note_exit, METH_NOARGS};
  if (pthread_atfork(lock, unlock, unlock) != 0) return PyErr_NoMemory();
  PyObject *atexit = PyImport_ImportModule("atexit");
  if (!atexit) return false;
  PyObject *result = PyObject_CallMethod(atexit, "register", "N", PyCFunction_New(&handler, NULL));
  Py_DECREF(atexit);
  Py_XDECREF(result);
  return result != NULL;
}

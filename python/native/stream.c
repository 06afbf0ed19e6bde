/* pdrt.Stream and pdrt.Event. */
#include "native.h"

int py_to_stream(PyObject *object, void *out_stream) {
  *(pdrt_stream **)out_stream = NULL;
  return object == Py_None || py_to_handle(object, &py_stream_class, out_stream);
}

static PyObject *create(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
  PyObject *device_object = Py_None, *native_object = Py_None;
  pdrt_device *device;
  if (!PY_PARSE("|O$O:Stream", PY_NAMES("device", "native"), &device_object, &native_object) ||
      !py_to_device(device_object, &device)) {
    return NULL;
  }
  bool is_adopted = native_object != Py_None;
  void *native = is_adopted ? PyLong_AsVoidPtr(native_object) : NULL;
  pdrt_stream *stream;
  if (PyErr_Occurred() || !PY_UNLOCKED(is_adopted ? pdrt_stream_adopt(device, native, &stream)
                                                  : pdrt_stream_create(device, &stream))) {
    return NULL;
  }
  return py_adopt(&py_stream_class, stream);
}

static void release_stream(void *stream) {
  pdrt_stream_release(stream);
}

static PyObject *get_device(PyObject *self, void *Py_UNUSED(closure)) {
  pdrt_device *device = pdrt_stream_device(py_handle_of(self));
  pdrt_device_retain(device);
  return py_adopt(&py_device_class, device);
}

static PyObject *get_native(PyObject *self, void *Py_UNUSED(closure)) {
  void *native;
  if (!py_check(pdrt_stream_export(py_handle_of(self), &native))) return NULL;
  return PyLong_FromVoidPtr(native);
}

static PyObject *wait_for_stream(PyObject *self, PyObject *Py_UNUSED(unused)) {
  return py_none_if(PY_UNLOCKED(pdrt_stream_wait(py_handle_of(self))));
}

static PyObject *record(PyObject *self, PyObject *args, PyObject *kwargs) {
  int is_timed = false;
  pdrt_event *event;
  if (!PY_PARSE("|$p:record", PY_NAMES("timed"), &is_timed) ||
      !PY_UNLOCKED(
          pdrt_event_record(py_handle_of(self), is_timed ? PDRT_EVENT_TIMED : 0, &event))) {
    return NULL;
  }
  return py_adopt(&py_event_class, event);
}

static PyObject *wait_event(PyObject *self, PyObject *event_object) {
  pdrt_event *event;
  return py_none_if(py_to_handle(event_object, &py_event_class, &event) &&
                    PY_UNLOCKED(pdrt_stream_wait_event(py_handle_of(self), event)));
}

static PyObject *set_threads(PyObject *self, PyObject *count_object) {
  size_t count;
  if (!py_to_size(count_object, &count)) return NULL;
  if (count > UINT32_MAX) return PY_FAIL(PDRT_OUT_OF_RANGE, "%zu threads are too many", count);
  return py_none_if(PY_UNLOCKED(pdrt_stream_set_threads(py_handle_of(self), (uint32_t)count)));
}

static PyGetSetDef stream_properties[] = {
    {"device", get_device, NULL, "The device that it runs work on."},
    {"native", get_native, NULL, "The vendor's stream, as an integer."},
    {NULL}};

static PyMethodDef stream_methods[] = {
    {"wait", wait_for_stream, METH_NOARGS,
     "wait($self)\n--\n\nWaits for the work queued so far, and raises what went wrong in it."},
    {"record", PY_WITH_KEYWORDS(record),
     "record($self, *, timed=False)\n--\n\nAn Event that completes with the work queued so far."},
    {"wait_event", wait_event, METH_O,
     "wait_event($self, event, /)\n--\n\nMakes later work on this stream wait for the event."},
    {"set_threads", set_threads, METH_O,
     "set_threads($self, count, /)\n--\n\nSets the CPU threads of later work; 0 is the default."},
    {NULL}};

py_class py_stream_class = {
    .type = {PyVarObject_HEAD_INIT(NULL, 0).tp_name = "pdrt.Stream",
             .tp_doc =
                 "Stream(device=None, *, native=None)\n--\n\n"
                 "An asynchronous queue of work, or one around the vendor's stream `native`.\n"
                 "Work that conflicts with another stream's waits for it by itself.",
             .tp_new = create, .tp_getset = stream_properties, .tp_methods = stream_methods},
    .release = release_stream,
    .release_may_wait = true};

static void release_event(void *event) {
  pdrt_event_release(event);
}

static PyObject *query(PyObject *self, PyObject *Py_UNUSED(unused)) {
  bool is_complete;
  if (!PY_UNLOCKED(pdrt_event_query(py_handle_of(self), &is_complete))) return NULL;
  return PyBool_FromLong(is_complete);
}

static PyObject *wait_for_event(PyObject *self, PyObject *Py_UNUSED(unused)) {
  return py_none_if(PY_UNLOCKED(pdrt_event_wait(py_handle_of(self))));
}

static PyObject *elapsed(PyObject *self, PyObject *end_object) {
  pdrt_event *end;
  double milliseconds;
  if (!py_to_handle(end_object, &py_event_class, &end) ||
      !PY_UNLOCKED(pdrt_event_elapsed(py_handle_of(self), end, &milliseconds))) {
    return NULL;
  }
  return PyFloat_FromDouble(milliseconds);
}

static PyMethodDef event_methods[] = {
    {"query", query, METH_NOARGS, "query($self)\n--\n\nWhether it has completed."},
    {"wait", wait_for_event, METH_NOARGS, "wait($self)\n--\n\nWaits until it has completed."},
    {"elapsed", elapsed, METH_O,
     "elapsed($self, end, /)\n--\n\nMilliseconds from this timed event to another."},
    {NULL}};

py_class py_event_class = {
    .type = {PyVarObject_HEAD_INIT(NULL, 0).tp_name = "pdrt.Event",
             .tp_doc = "A fixed point in a stream's work, from Stream.record.",
             .tp_methods = event_methods},
    .release = release_event,
    .release_may_wait = true};

/* pdrt.Device, and the runtime that the process shares. */
#include "native.h"

/* The devices of the shared runtime stay open, so that they keep their caches between uses. */
static PyObject *open_devices; /* a set of Devices */

static pdrt_runtime *shared_runtime(void) {
  static pdrt_runtime *runtime;
  return runtime || py_check(pdrt_runtime_create(NULL, &runtime)) ? runtime : NULL;
}

pdrt_device *py_shared_device(const char *selector) {
  pdrt_runtime *runtime = shared_runtime();
  pdrt_device *device;
  if (!runtime || !(open_devices || (open_devices = PySet_New(NULL))) ||
      !PY_UNLOCKED(pdrt_device_open(runtime, selector, &device))) {
    return NULL;
  }
  PyObject *object = py_adopt(&py_device_class, device);
  bool is_kept = object && PySet_Add(open_devices, object) == 0;
  Py_XDECREF(object);
  return is_kept ? device : NULL;
}

pdrt_device *py_cpu(void) {
  static pdrt_device *cpu;
  if (!cpu) cpu = py_shared_device("cpu");
  return cpu;
}

int py_to_device(PyObject *object, void *out_device) {
  static pdrt_device *usual;
  if (object != Py_None) return py_to_handle(object, &py_device_class, out_device);
  if (!usual) usual = py_shared_device(NULL);
  *(pdrt_device **)out_device = usual;
  return usual != NULL;
}

static bool create_runtime(PyObject *given, pdrt_runtime **out_runtime) {
  size_t count = (size_t)PyDict_Size(given);
  pdrt_setting *settings = PyMem_New(pdrt_setting, count);
  if (!settings) return PyErr_NoMemory();
  PyObject *name, *value;
  Py_ssize_t position = 0;
  bool succeeded = true;
  for (size_t i = 0; succeeded && PyDict_Next(given, &position, &name, &value); i++) {
    succeeded = (settings[i].name = py_text(name)) && (settings[i].value = py_text(value));
  }
  pdrt_runtime_options options = {sizeof options, settings, count};
  succeeded = succeeded && py_check(pdrt_runtime_create(&options, out_runtime));
  PyMem_Free(settings);
  return succeeded;
}

static PyObject *create(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *kwargs) {
  const char *selector = NULL;
  PyObject *settings = Py_None;
  if (!PY_PARSE("|z$O:Device", PY_NAMES("selector", "settings"), &selector, &settings)) return NULL;
  pdrt_device *device;
  if (settings == Py_None) {
    if (!(device = py_shared_device(selector))) return NULL;
    pdrt_device_retain(device);
    return py_adopt(&py_device_class, device);
  }
  pdrt_runtime *runtime = NULL;
  if (!PyArg_Parse(settings, "O!", &PyDict_Type, &settings) ||
      !create_runtime(settings, &runtime)) {
    return NULL;
  }
  bool is_open = PY_UNLOCKED(pdrt_device_open(runtime, selector, &device));
  pdrt_runtime_release(runtime);
  return is_open ? py_adopt(&py_device_class, device) : NULL;
}

static void release(void *device) {
  pdrt_device_release(device);
}

static const pdrt_device_info *info(PyObject *self) {
  return pdrt_device_describe(py_handle_of(self));
}

static PyObject *get_backend(PyObject *self, void *Py_UNUSED(closure)) {
  return PyUnicode_FromString(pdrt_device_backend(py_handle_of(self)));
}

static PyObject *get_index(PyObject *self, void *Py_UNUSED(closure)) {
  return PyLong_FromUnsignedLong(pdrt_device_index(py_handle_of(self)));
}

static PyObject *get_name(PyObject *self, void *Py_UNUSED(closure)) {
  return PyUnicode_FromFormat("%s", info(self)->name);
}

static PyObject *get_architecture(PyObject *self, void *Py_UNUSED(closure)) {
  return PyUnicode_FromFormat("%s", info(self)->architecture);
}

static PyObject *get_memory_bytes(PyObject *self, void *Py_UNUSED(closure)) {
  return PyLong_FromUnsignedLongLong(info(self)->memory_bytes);
}

static PyObject *get_threads(PyObject *self, void *Py_UNUSED(closure)) {
  return PyLong_FromUnsignedLong(info(self)->threads);
}

static PyObject *get_host_accessible(PyObject *self, void *Py_UNUSED(closure)) {
  return PyBool_FromLong(info(self)->host_accessible);
}

static PyObject *get_stream(PyObject *self, void *Py_UNUSED(closure)) {
  pdrt_stream *stream = pdrt_device_stream(py_handle_of(self));
  pdrt_stream_retain(stream);
  return py_adopt(&py_stream_class, stream);
}

static PyObject *represent(PyObject *self) {
  pdrt_device *device = py_handle_of(self);
  return PyUnicode_FromFormat("pdrt.Device('%s:%u')", pdrt_device_backend(device),
                              pdrt_device_index(device));
}

static PyObject *wait_for_work(PyObject *self, PyObject *Py_UNUSED(unused)) {
  return py_none_if(PY_UNLOCKED(pdrt_device_wait(py_handle_of(self))));
}

static PyObject *trim(PyObject *self, PyObject *Py_UNUSED(unused)) {
  return py_none_if(PY_UNLOCKED(pdrt_allocator_trim(py_handle_of(self))));
}

static PyObject *reset_peaks(PyObject *self, PyObject *Py_UNUSED(unused)) {
  return py_none_if(py_check(pdrt_allocator_reset_peaks(py_handle_of(self))));
}

static PyObject *set_memory_limit(PyObject *self, PyObject *limit) {
  size_t bytes = SIZE_MAX;
  if (limit != Py_None && !py_to_size(limit, &bytes)) return NULL;
  return py_none_if(PY_UNLOCKED(pdrt_allocator_set_limit(py_handle_of(self), bytes)));
}

static bool parse_kind(PyObject *args, PyObject *kwargs, pdrt_memory_kind *out_kind) {
  int is_pinned = false;
  if (!PY_PARSE("|$p", PY_NAMES("pinned"), &is_pinned)) return false;
  *out_kind = is_pinned ? PDRT_MEMORY_PINNED : PDRT_MEMORY_DEVICE;
  return true;
}

static PyObject *memory_statistics(PyObject *self, PyObject *args, PyObject *kwargs) {
  pdrt_memory_kind kind;
  pdrt_memory_statistics now = {sizeof now};
  if (!parse_kind(args, kwargs, &kind) ||
      !PY_UNLOCKED(pdrt_allocator_statistics(py_handle_of(self), kind, &now))) {
    return NULL;
  }
  PyObject *limit = now.limit == SIZE_MAX ? Py_NewRef(Py_None) : PyLong_FromSize_t(now.limit);
  return py_record(
      "MemoryStatistics",
      Py_BuildValue("(kkkkkkkkkkkNkkk)", now.live, now.pending, now.cached, now.padding,
                    now.reserved, now.peak_live, now.peak_pending, now.peak_cached,
                    now.peak_padding, now.peak_reserved, now.largest_hole, limit, now.live_blocks,
                    now.allocations, now.backend_allocations));
}

static PyObject *memory_owners(PyObject *self, PyObject *args, PyObject *kwargs) {
  pdrt_device *device = py_handle_of(self);
  pdrt_memory_kind kind;
  size_t capacity, count = 0;
  if (!parse_kind(args, kwargs, &kind) ||
      !PY_UNLOCKED(pdrt_allocator_owners(device, kind, NULL, 0, &capacity))) {
    return NULL;
  }
  pdrt_memory_owner *owners = PyMem_New(pdrt_memory_owner, capacity);
  if (!owners) return PyErr_NoMemory();
  bool is_read = PY_UNLOCKED(pdrt_allocator_owners(device, kind, owners, capacity, &count));
  PyObject *list = is_read ? PyList_New(0) : NULL;
  for (size_t i = 0; list && i < count && i < capacity; i++) {
    PyObject *fields = Py_BuildValue("(skk)", owners[i].name, owners[i].bytes, owners[i].blocks);
    py_append(&list, py_record("MemoryOwner", fields));
  }
  PyMem_Free(owners);
  return list;
}

static PyObject *start_recording(PyObject *self, PyObject *Py_UNUSED(unused)) {
  return py_none_if(PY_UNLOCKED(pdrt_allocator_start_recording(py_handle_of(self))));
}

static PyObject *stop_recording(PyObject *self, PyObject *path) {
  PyObject *encoded = NULL;
  if (path != Py_None && !PyUnicode_FSConverter(path, &encoded)) return NULL;
  const char *text = encoded ? PyBytes_AS_STRING(encoded) : NULL;
  bool is_stopped = PY_UNLOCKED(pdrt_allocator_stop_recording(py_handle_of(self), text));
  Py_XDECREF(encoded);
  return py_none_if(is_stopped);
}

static PyGetSetDef properties[] = {
    {"backend", get_backend, NULL, "Such as 'cpu' or 'cuda'."},
    {"index", get_index, NULL, "Its number among the backend's devices."},
    {"name", get_name, NULL, "The model."},
    {"architecture", get_architecture, NULL, "Such as 'avx512' or 'sm_90'."},
    {"memory_bytes", get_memory_bytes, NULL, "All of its memory."},
    {"threads", get_threads, NULL, "The CPU threads that its work uses by default."},
    {"host_accessible", get_host_accessible, NULL, "Whether the host can address its memory."},
    {"stream", get_stream, NULL, "The default stream. The CPU's works in the calling thread."},
    {NULL}};

static PyMethodDef methods[] = {
    {"wait", wait_for_work, METH_NOARGS, "wait($self)\n--\n\nWaits for all its streams."},
    {"memory_statistics", PY_WITH_KEYWORDS(memory_statistics),
     "memory_statistics($self, *, pinned=False)\n--\n\nThe allocator's accounts."},
    {"memory_owners", PY_WITH_KEYWORDS(memory_owners),
     "memory_owners($self, *, pinned=False)\n--\n\nLive memory by owner, largest first."},
    {"reset_peaks", reset_peaks, METH_NOARGS,
     "reset_peaks($self)\n--\n\nLowers each peak of the statistics to the present value."},
    {"set_memory_limit", set_memory_limit, METH_O,
     "set_memory_limit($self, limit, /)\n--\n\nCaps the bytes that it reserves; None is no cap."},
    {"trim", trim, METH_NOARGS, "trim($self)\n--\n\nGives cached memory back to the system."},
    {"start_recording", start_recording, METH_NOARGS,
     "start_recording($self)\n--\n\nStarts a log of the lifetimes of its memory."},
    {"stop_recording", stop_recording, METH_O,
     "stop_recording($self, path, /)\n--\n\n"
     "Writes the log as the CSV that `pdrt replay` reads, or for None discards it."},
    {NULL}};

py_class py_device_class = {
    .type = {PyVarObject_HEAD_INIT(NULL, 0).tp_name = "pdrt.Device",
             .tp_doc =
                 "Device(selector=None, *, settings=None)\n--\n\n"
                 "The device that 'name' or 'name:index' selects, or else PDRT_BACKEND.\n\n"
                 "With `settings`, such as {'PDRT_THREADS': '4'}, it belongs to a runtime of\n"
                 "its own, whose vectors do not mix with others.",
             .tp_new = create, .tp_repr = represent, .tp_getset = properties,
             .tp_methods = methods},
    .release = release,
    .release_may_wait = true};

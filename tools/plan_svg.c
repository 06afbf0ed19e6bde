#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "command.h"
#include "plan_report.h"
#include "svg_text.h"

/* In pixels. */
enum { LEFT = 100, TOP = 80, WIDTH = 1400, HEIGHT = 760, RIGHT = 40, BOTTOM = 60 };
enum { LABEL_HEIGHT = 13, LETTER_WIDTH = 7, LEAST_OUTLINED = 4, MOST_TICKS = 10 };

typedef struct canvas {
  FILE *stream;
  int64_t start, end;
  uint64_t ceiling;
} canvas;

static uint64_t duration_of(const canvas *self) {
  return (uint64_t)self->end - (uint64_t)self->start;
}

static double x_of(const canvas *self, int64_t time) {
  double elapsed = (double)((uint64_t)time - (uint64_t)self->start);
  return LEFT + WIDTH * elapsed / fmax(1, (double)duration_of(self));
}

static double y_of(const canvas *self, uint64_t address) {
  return TOP + HEIGHT - HEIGHT * (double)address / fmax(1, (double)self->ceiling);
}

/* A capacity far above the plan is left out, lest it flatten the picture. */
static canvas make_canvas(const plan_report *report, FILE *stream) {
  canvas self = {stream, .ceiling = report->result.height};
  if (report->capacity > self.ceiling && report->capacity / 2 < self.ceiling) {
    self.ceiling = report->capacity;
  }
  for (size_t i = 0; i < report->table->count; i++) {
    const pdrt_packing_buffer *buffer = &report->table->buffers[i];
    if (!i || buffer->lower < self.start) self.start = buffer->lower;
    if (!i || buffer->upper > self.end) self.end = buffer->upper;
  }
  return self;
}

static void draw_line(const canvas *self, const char *style, double x1, double y1, double x2,
                      double y2) {
  fprintf(self->stream, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>\n", style, x1, y1, x2, y2);
}

/* The least of 1, 2, 5, 10, 20 and so on that gives few enough ticks. */
static int64_t time_step(uint64_t duration) {
  for (int64_t decade = 1;; decade *= 10) {
    if (duration / (uint64_t)decade <= MOST_TICKS) return decade;
    if (duration / (uint64_t)decade / 2 <= MOST_TICKS) return 2 * decade;
    if (duration / (uint64_t)decade / 5 <= MOST_TICKS) return 5 * decade;
  }
}

static void draw_axes(const canvas *self) {
  uint64_t bytes = 1;
  while (self->ceiling / bytes > MOST_TICKS) bytes *= 2;
  for (uint64_t address = 0; address <= self->ceiling; address += bytes) {
    double y = y_of(self, address);
    draw_line(self, "grid", LEFT - 5, y, LEFT + WIDTH, y);
    fprintf(self->stream, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n", LEFT - 8,
            y + 4, command_format_bytes(address).text);
  }
  int64_t step = time_step(duration_of(self)), time = self->start / step * step;
  do {
    if (time < self->start) continue;
    double x = x_of(self, time);
    draw_line(self, "grid", x, TOP, x, TOP + HEIGHT + 5);
    fprintf(self->stream, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%" PRId64 "</text>\n",
            x, TOP + HEIGHT + 20, time);
  } while (!__builtin_add_overflow(time, step, &time) && time <= self->end);
  fprintf(
      self->stream,
      "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">time</text>\n"
      "<text transform=\"translate(16 %d) rotate(-90)\" text-anchor=\"middle\">address</text>\n",
      LEFT + WIDTH / 2, TOP + HEIGHT + 44, TOP + HEIGHT / 2);
}

static const char *const colours[] = {"#8fb8de", "#f2b880", "#9ccfa5", "#e6a0a8",
                                      "#b9a6d9", "#e3d27f", "#86cfd0", "#c7b299"};

/* A rectangle too small for an outline is snapped to pixels, or thousands of thin ones would blend
 * with the background and look like free memory. */
static void draw_extent(const canvas *self, const plan_report *report, size_t index,
                        pdrt_packing_extent extent) {
  const char *id = report->table->labels[index].id;
  uint64_t offset = report->offsets[index];
  double x = x_of(self, extent.lower), width = x_of(self, extent.upper) - x;
  double y = y_of(self, offset + extent.to), height = y_of(self, offset + extent.from) - y;
  bool is_small = width < LEAST_OUTLINED || height < LEAST_OUTLINED;
  fprintf(
      self->stream,
      "<rect class=\"%s\" fill=\"%s\" x=\"%.3f\" y=\"%.3f\" width=\"%.3f\" height=\"%.3f\"><title>",
      is_small ? "small" : "large", colours[index % (sizeof colours / sizeof colours[0])], x, y,
      width, height);
  svg_write_text(self->stream, id);
  fprintf(self->stream,
          ": %" PRIu64 " bytes at %" PRIu64 ", time %" PRId64 " to %" PRId64 "</title></rect>\n",
          extent.to - extent.from, offset + extent.from, extent.lower, extent.upper);
  if (height < LABEL_HEIGHT || width < (double)(strlen(id) + 1) * LETTER_WIDTH) return;
  fprintf(self->stream, "<text class=\"id\" x=\"%.1f\" y=\"%.1f\">", x + width / 2,
          y + height / 2 + 4);
  svg_write_text(self->stream, id);
  fputs("</text>\n", self->stream);
}

static void draw_key(const canvas *self, int place, const char *style, const char *label) {
  int x = LEFT + WIDTH - 130 * (3 - place);
  draw_line(self, style, x, 52, x + 28, 52);
  fprintf(self->stream, "<text x=\"%d\" y=\"56\">%s</text>\n", x + 34, label);
}

static void draw_level(const canvas *self, int place, const char *style, const char *label,
                       uint64_t address) {
  if (!address || address > self->ceiling) return;
  draw_line(self, style, LEFT, y_of(self, address), LEFT + WIDTH, y_of(self, address));
  draw_key(self, place, style, label);
}

static void draw_marks(const canvas *self, const plan_report *report) {
  draw_level(self, 0, "capacity", "capacity", report->capacity);
  draw_level(self, 1, "bound", "lower bound", report->result.lower_bound);
  if (!report->result.peak_bytes) return;
  double x = x_of(self, report->result.peak_time);
  draw_line(self, "peak", x, TOP - 10, x, TOP + HEIGHT);
  draw_key(self, 2, "peak", "time of peak");
}

static void draw_heading(const canvas *self, const plan_report *report) {
  fprintf(self->stream,
          "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
          "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" "
          "font-family=\"sans-serif\" font-size=\"13\">\n"
          "<style>.grid{stroke:#ddd}.large{stroke:#444;stroke-width:.5}"
          ".small{shape-rendering:crispEdges}"
          ".id{font-size:11px;text-anchor:middle;pointer-events:none}"
          ".capacity{stroke:#c1121f;stroke-width:2}.bound{stroke:#111;stroke-dasharray:8 4}"
          ".peak{stroke:#111;stroke-dasharray:2 3}</style>\n"
          "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
          "<text x=\"%d\" y=\"32\" font-size=\"18\">",
          LEFT + WIDTH + RIGHT, TOP + HEIGHT + BOTTOM, LEFT);
  svg_write_text(self->stream, report->title);
  fprintf(self->stream,
          "</text>\n<text x=\"%d\" y=\"56\">%zu buffers; height %" PRIu64
          " bytes; lower bound %" PRIu64 " bytes; %s. White is free memory.</text>\n",
          LEFT, report->table->count, report->result.height, report->result.lower_bound,
          pdrt_packing_outcome_name(report->result.outcome));
}

void plan_report_draw(const plan_report *report, FILE *stream) {
  canvas self = make_canvas(report, stream);
  draw_heading(&self, report);
  draw_axes(&self);
  for (size_t i = 0; i < report->table->count; i++) {
    const pdrt_packing_buffer *buffer = &report->table->buffers[i];
    pdrt_packing_extent extent;
    for (size_t cursor = 0; pdrt_packing_buffer_next_extent(buffer, &cursor, &extent);) {
      draw_extent(&self, report, i, extent);
    }
  }
  draw_marks(&self, report);
  fputs("</svg>\n", stream);
}

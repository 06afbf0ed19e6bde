#include <inttypes.h>
#include <string.h>

#include "plan_report.h"
#include "svg_chart.h"
#include "svg_text.h"

/* In pixels. */
enum { LABEL_HEIGHT = 13, LETTER_WIDTH = 7, LEAST_OUTLINED = 4 };

/* A capacity far above the plan is left out, lest it flatten the picture. */
static svg_chart make_chart(const plan_report *report, FILE *stream) {
  svg_chart self = {stream, .ceiling = report->result.height};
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

static const char *const colours[] = {"#8fb8de", "#f2b880", "#9ccfa5", "#e6a0a8",
                                      "#b9a6d9", "#e3d27f", "#86cfd0", "#c7b299"};

/* A rectangle too small for an outline is snapped to pixels, or thousands of thin ones would blend
 * with the background and look like free memory. */
static void draw_extent(const svg_chart *self, const plan_report *report, size_t index,
                        pdrt_packing_extent extent) {
  const char *id = report->table->labels[index].id;
  uint64_t offset = report->offsets[index];
  double x = svg_chart_x(self, extent.lower), width = svg_chart_x(self, extent.upper) - x;
  double y = svg_chart_y(self, offset + extent.to),
         height = svg_chart_y(self, offset + extent.from) - y;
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

static void draw_marks(const svg_chart *self, const plan_report *report) {
  svg_chart_mark_level(self, 2, "capacity", "capacity", report->capacity);
  svg_chart_mark_level(self, 1, "bound", "lower bound", report->result.lower_bound);
  if (!report->result.peak_bytes) return;
  svg_chart_mark_time(self, 0, "peak", "time of peak", report->result.peak_time);
}

void plan_report_draw(const plan_report *report, FILE *stream) {
  static const char styles[] =
      ".large{stroke:#444;stroke-width:.5}.small{shape-rendering:crispEdges}"
      ".id{font-size:11px;text-anchor:middle;pointer-events:none}"
      ".capacity{stroke:#c1121f;stroke-width:2}.bound{stroke:#111;stroke-dasharray:8 4}"
      ".peak{stroke:#111;stroke-dasharray:2 3}";
  char subtitle[200];
  snprintf(subtitle, sizeof subtitle,
           "%zu buffers; height %" PRIu64 " bytes; lower bound %" PRIu64
           " bytes; %s. White is free memory.",
           report->table->count, report->result.height, report->result.lower_bound,
           pdrt_packing_outcome_name(report->result.outcome));
  svg_chart self = make_chart(report, stream);
  svg_chart_begin(&self, styles, report->title, subtitle, "address");
  for (size_t i = 0; i < report->table->count; i++) {
    const pdrt_packing_buffer *buffer = &report->table->buffers[i];
    pdrt_packing_extent extent;
    for (size_t cursor = 0; pdrt_packing_buffer_next_extent(buffer, &cursor, &extent);) {
      draw_extent(&self, report, i, extent);
    }
  }
  draw_marks(&self, report);
  svg_chart_end(&self);
}

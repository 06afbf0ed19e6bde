#include <math.h>

#include "command.h"
#include "replay_report.h"
#include "svg_chart.h"

static const char styles[] =
    ".live,.reserved{stroke-linejoin:round}"
    ".live{fill:#8fb8de;stroke:#2f6690}.reserved{fill:#fbe3c9;stroke:#d9781e;stroke-width:2}"
    ".plan{stroke:#111;stroke-dasharray:8 4}.limit{stroke:#c1121f;stroke-width:2}"
    ".refusal{stroke:#c1121f;stroke-width:2;stroke-dasharray:2 3}";

static uint64_t greater(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}

/* A limit far above the rest is left out, lest it flatten the picture. */
static svg_chart make_chart(const replay_report *report, FILE *stream) {
  const replay_trace *trace = report->trace;
  uint64_t top = greater(report->outcome.statistics.peak_reserved, report->planned);
  if (report->model.limit / 2 < top) top = greater(top, report->model.limit);
  svg_chart chart = {stream, .ceiling = top + top / 25};
  if (trace->event_count) {
    chart.start = trace->events[0].time;
    chart.end = trace->events[trace->event_count - 1].time;
  }
  return chart;
}

/* A column of pixels shows its highest value, so that no peak is lost and the file stays small. */
static void draw_area(const svg_chart *chart, const replay_report *report, bool is_live) {
  size_t count = report->outcome.events_done;
  const replay_event *events = report->trace->events;
  fprintf(chart->stream, "<path class=\"%s\" d=\"M%d %.1f", is_live ? "live" : "reserved",
          CHART_LEFT, svg_chart_y(chart, 0));
  uint64_t value = 0;
  for (size_t i = 0; i < count;) {
    double x = floor(svg_chart_x(chart, events[i].time));
    uint64_t highest = value;
    for (; i < count && svg_chart_x(chart, events[i].time) < x + 1; i++) {
      value = is_live ? report->samples[i].live : report->samples[i].reserved;
      highest = greater(highest, value);
    }
    fprintf(chart->stream, "H%.0fV%.1fH%.0f", x, svg_chart_y(chart, highest), x + 1);
    if (i == count || svg_chart_x(chart, events[i].time) >= x + 2) {
      fprintf(chart->stream, "V%.1f", svg_chart_y(chart, value));
    }
  }
  if (!replay_report_fits(report)) {
    fprintf(chart->stream, "H%.0f", svg_chart_x(chart, events[count].time));
  }
  fprintf(chart->stream, "V%.1fZ\"/>\n", svg_chart_y(chart, 0));
}

void replay_report_draw(const replay_report *report, FILE *stream) {
  svg_chart chart = make_chart(report, stream);
  char subtitle[200];
  snprintf(subtitle, sizeof subtitle, "peak live %s; peak reserved %s; static plan %s",
           command_format_bytes(report->trace->peak_live).text,
           command_format_bytes(report->outcome.statistics.peak_reserved).text,
           command_format_bytes(report->planned).text);
  svg_chart_begin(&chart, styles, report->title, subtitle, "memory");
  draw_area(&chart, report, false);
  draw_area(&chart, report, true);
  svg_chart_key(&chart, 0, "live", "live");
  svg_chart_key(&chart, 1, "reserved", "reserved");
  svg_chart_mark_level(&chart, 2, "plan", "static plan", report->planned);
  svg_chart_mark_level(&chart, 3, "limit", "limit", report->model.limit);
  if (!replay_report_fits(report)) {
    int64_t time = report->trace->events[report->outcome.events_done].time;
    svg_chart_mark_time(&chart, 4, "refusal", "ran out", time);
  }
  svg_chart_end(&chart);
}

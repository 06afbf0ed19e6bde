#include "svg_chart.h"

#include <inttypes.h>
#include <math.h>

#include "command.h"
#include "svg_text.h"

enum { RIGHT_MARGIN = 40, BOTTOM_MARGIN = 60, KEY_WIDTH = 130, MOST_TICKS = 10 };

static uint64_t duration_of(const svg_chart *chart) {
  return (uint64_t)chart->end - (uint64_t)chart->start;
}

double svg_chart_x(const svg_chart *chart, int64_t time) {
  double elapsed = (double)((uint64_t)time - (uint64_t)chart->start);
  return CHART_LEFT + CHART_WIDTH * elapsed / fmax(1, (double)duration_of(chart));
}

double svg_chart_y(const svg_chart *chart, uint64_t bytes) {
  return CHART_TOP + CHART_HEIGHT - CHART_HEIGHT * (double)bytes / fmax(1, (double)chart->ceiling);
}

static void draw_line(const svg_chart *chart, const char *style, double x1, double y1, double x2,
                      double y2) {
  fprintf(chart->stream, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>\n", style, x1, y1, x2,
          y2);
}

/* The least of 1, 2, 5, 10, 20 and so on that gives few enough ticks. */
static int64_t time_step(uint64_t duration) {
  for (int64_t decade = 1;; decade *= 10) {
    if (duration / (uint64_t)decade <= MOST_TICKS) return decade;
    if (duration / (uint64_t)decade / 2 <= MOST_TICKS) return 2 * decade;
    if (duration / (uint64_t)decade / 5 <= MOST_TICKS) return 5 * decade;
  }
}

static void draw_axes(const svg_chart *chart, const char *quantity) {
  uint64_t spacing = 1;
  while (chart->ceiling / spacing > MOST_TICKS) spacing *= 2;
  for (uint64_t bytes = 0; bytes <= chart->ceiling; bytes += spacing) {
    double y = svg_chart_y(chart, bytes);
    draw_line(chart, "grid", CHART_LEFT - 5, y, CHART_LEFT + CHART_WIDTH, y);
    fprintf(chart->stream, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n",
            CHART_LEFT - 8, y + 4, command_format_bytes(bytes).text);
  }
  int64_t step = time_step(duration_of(chart)), time = chart->start / step * step;
  do {
    if (time < chart->start) continue;
    double x = svg_chart_x(chart, time);
    draw_line(chart, "grid", x, CHART_TOP, x, CHART_TOP + CHART_HEIGHT + 5);
    fprintf(chart->stream, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%" PRId64 "</text>\n",
            x, CHART_TOP + CHART_HEIGHT + 20, time);
  } while (!__builtin_add_overflow(time, step, &time) && time <= chart->end);
  fprintf(chart->stream,
          "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">time</text>\n"
          "<text transform=\"translate(13 %d) rotate(-90)\" text-anchor=\"middle\">%s</text>\n",
          CHART_LEFT + CHART_WIDTH / 2, CHART_TOP + CHART_HEIGHT + 44, CHART_TOP + CHART_HEIGHT / 2,
          quantity);
}

void svg_chart_begin(const svg_chart *chart, const char *styles, const char *title,
                     const char *subtitle, const char *quantity) {
  fprintf(chart->stream,
          "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
          "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" "
          "font-family=\"sans-serif\" font-size=\"13\">\n"
          "<style>.grid{stroke:#ddd}%s</style>\n"
          "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
          "<text x=\"%d\" y=\"32\" font-size=\"18\">",
          CHART_LEFT + CHART_WIDTH + RIGHT_MARGIN, CHART_TOP + CHART_HEIGHT + BOTTOM_MARGIN, styles,
          CHART_LEFT);
  svg_write_text(chart->stream, title);
  fprintf(chart->stream, "</text>\n<text x=\"%d\" y=\"56\">", CHART_LEFT);
  svg_write_text(chart->stream, subtitle);
  fputs("</text>\n", chart->stream);
  draw_axes(chart, quantity);
}

void svg_chart_end(const svg_chart *chart) {
  fputs("</svg>\n", chart->stream);
}

void svg_chart_key(const svg_chart *chart, int place, const char *style, const char *label) {
  int x = CHART_LEFT + CHART_WIDTH - KEY_WIDTH * (place + 1);
  draw_line(chart, style, x, 52, x + 28, 52);
  fprintf(chart->stream, "<text x=\"%d\" y=\"56\">%s</text>\n", x + 34, label);
}

void svg_chart_mark_time(const svg_chart *chart, int place, const char *style, const char *label,
                         int64_t time) {
  double x = svg_chart_x(chart, time);
  draw_line(chart, style, x, CHART_TOP - 10, x, CHART_TOP + CHART_HEIGHT);
  svg_chart_key(chart, place, style, label);
}

void svg_chart_mark_level(const svg_chart *chart, int place, const char *style, const char *label,
                          uint64_t bytes) {
  if (!bytes || bytes > chart->ceiling) return;
  double y = svg_chart_y(chart, bytes);
  draw_line(chart, style, CHART_LEFT, y, CHART_LEFT + CHART_WIDTH, y);
  svg_chart_key(chart, place, style, label);
}

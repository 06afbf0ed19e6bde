/* The frame of a picture of bytes against time: heading, axes, marked levels and their key. */
#ifndef PDRT_TOOLS_SVG_CHART_H
#define PDRT_TOOLS_SVG_CHART_H

#include <stdint.h>
#include <stdio.h>

/* The plotted area, in pixels. */
enum { CHART_LEFT = 100, CHART_TOP = 80, CHART_WIDTH = 1400, CHART_HEIGHT = 760 };

typedef struct svg_chart {
  FILE *stream;
  int64_t start, end;
  uint64_t ceiling;
} svg_chart;

double svg_chart_x(const svg_chart *chart, int64_t time);
double svg_chart_y(const svg_chart *chart, uint64_t bytes);

/* Draws everything behind the data. `styles` is CSS for the caller's classes, and `quantity` names
 * the upright axis. */
void svg_chart_begin(const svg_chart *chart, const char *styles, const char *title,
                     const char *subtitle, const char *quantity);
void svg_chart_end(const svg_chart *chart);

/* Each `style` is a class. Places in the key count from the right, from 0. */
void svg_chart_key(const svg_chart *chart, int place, const char *style, const char *label);
void svg_chart_mark_time(const svg_chart *chart, int place, const char *style, const char *label,
                         int64_t time);
/* Draws nothing at 0 or above the ceiling. */
void svg_chart_mark_level(const svg_chart *chart, int place, const char *style, const char *label,
                          uint64_t bytes);

#endif

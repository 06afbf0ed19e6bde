/* Users' text in SVG. */
#ifndef PDRT_TOOLS_SVG_TEXT_H
#define PDRT_TOOLS_SVG_TEXT_H

#include <stdio.h>

/* Writes `text` as the content of an element or a quoted attribute. Whatever XML cannot hold (bytes
 * that are not UTF-8, control characters) becomes U+FFFD. */
void svg_write_text(FILE *stream, const char *text);

#endif

/* A program's names, and the edits that recording makes to its variables and scalars.
 *
 * A recording call begins an edit, adds what it likes, and ends the edit with its status. A failure
 * takes all of it back, so the program is as it was. */
#ifndef PDRT_PROGRAM_NAMES_H
#define PDRT_PROGRAM_NAMES_H

#include "program/program.h"

/* A name within a longer text. */
typedef struct pdrt_word {
  const char *text;
  size_t length;
} pdrt_word;

#define PDRT_WORD_ARGUMENTS(word) (int)((word).length < 200 ? (word).length : 200), (word).text

pdrt_word pdrt_word_of(const char *name);
bool pdrt_word_equals(pdrt_word a, pdrt_word b);

/* Takes the next name from a list, and moves `*list` past it. At the end its length is 0. */
pdrt_word pdrt_word_next(const char **list);

/* Checks that `text` is one name. */
pdrt_status pdrt_word_only(const char *text, pdrt_word *out_word);

/* Finds what a name stands for now. The kind is PDRT_LINK_READ or PDRT_LINK_SCALAR. */
bool pdrt_names_find(const pdrt_program *program, pdrt_word name, pdrt_link *out_link);

/* The same, where it must be a variable. */
pdrt_status pdrt_names_find_variable(const pdrt_program *program, pdrt_word name,
                                     size_t *out_index);

/* The same, where it must not be transposed either. */
pdrt_status pdrt_names_find_contiguous(const pdrt_program *program, pdrt_word name,
                                       size_t *out_index);

void pdrt_names_free(pdrt_program *program);

typedef struct pdrt_edit {
  pdrt_program *program;
  size_t variable_count, scalar_count; /* at its beginning */
} pdrt_edit;

pdrt_edit pdrt_edit_begin(pdrt_program *program);
pdrt_status pdrt_edit_end(const pdrt_edit *edit, pdrt_status status);

/* Adds a variable with a copy of `variable.shape`. Only a result or a view may take the name of an
 * earlier result or view; it gets it when the edit ends. */
pdrt_status pdrt_edit_add_variable(const pdrt_edit *edit, pdrt_word name, pdrt_variable variable,
                                   size_t *out_index);

/* Adds a scalar whose name is not taken. */
pdrt_status pdrt_edit_add_scalar(const pdrt_edit *edit, pdrt_word name, bool is_given,
                                 size_t *out_index);

/* Appends the dimensions of a shape's text, and adds the symbols that are new. */
pdrt_status pdrt_edit_parse_shape(const pdrt_edit *edit, const char *text,
                                  pdrt_symbolic_shape *shape);

#endif

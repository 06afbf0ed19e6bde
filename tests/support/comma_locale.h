/* A locale that writes one half as 0,5, made on the spot because few machines have one. */
#ifndef PDRT_TESTS_SUPPORT_COMMA_LOCALE_H
#define PDRT_TESTS_SUPPORT_COMMA_LOCALE_H

/* Sets the process's LC_NUMERIC to it. Needs the scratch folder. Undo it with setlocale. */
void test_use_comma_locale(void);

#endif

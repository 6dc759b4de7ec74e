/* column/utf8.h: the characters of text in UTF-8. */
#ifndef SW_UTF8_H
#define SW_UTF8_H

#include "column/parse.h"

/* Takes one character. -1, with one byte taken, if it is not valid UTF-8. */
int32_t sw_take_character(sw_text *text);
bool sw_is_utf8(sw_text text);

#endif

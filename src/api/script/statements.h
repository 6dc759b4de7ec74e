/* api/script/statements.h: what each kind of statement does. While the script is being checked,
 * these touch no file, and only find what is wrong whatever the files hold. */
#ifndef SW_API_SCRIPT_STATEMENTS_H
#define SW_API_SCRIPT_STATEMENTS_H

#include "api/script/script.h"

SPILL_NODISCARD spill_status sw_check_script(sw_script *script);

/* Any but a query, for which it does nothing. */
SPILL_NODISCARD spill_status sw_perform_statement(sw_script *script);

/* INSERT, and CREATE TABLE with a query. */
SPILL_NODISCARD spill_status sw_perform_writes(sw_script *script);

SPILL_NODISCARD spill_status sw_create_table(sw_script *script);
SPILL_NODISCARD spill_status sw_create_view(sw_script *script);
SPILL_NODISCARD spill_status sw_drop(sw_script *script);

/* Finds where an output's table lies or is to lie, and fails if it has no such place. */
SPILL_NODISCARD spill_status sw_place_output(sw_script *script, const sw_ast_output *output,
                                             sw_table_place *out);

/* These set the script's `answer`. */
SPILL_NODISCARD spill_status sw_answer_describe(sw_script *script);
SPILL_NODISCARD spill_status sw_answer_show(sw_script *script);
SPILL_NODISCARD spill_status sw_answer_plan(sw_script *script, sw_text plan);

void sw_note_change(sw_script *script, const char *name);

static inline bool sw_changes_files(const sw_script *script)
{
    return !script->is_checking && script->purpose < SW_DESCRIBES;
}

static inline bool sw_gives_rows(const sw_ast_statement *statement)
{
    return statement->explanation || statement->kind == SW_STATEMENT_QUERY ||
           (statement->kind >= SW_STATEMENT_DESCRIBE &&
            statement->kind <= SW_STATEMENT_SHOW_DATABASES);
}

static inline bool sw_has_plan(const sw_ast_statement *statement)
{
    return statement->kind <= SW_STATEMENT_CREATE_TABLE && statement->outputs->select;
}

#endif

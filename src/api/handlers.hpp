#pragma once

#include "api/call.hpp"

// One for each operation of openapi.json, which describes them. Each may throw Error.

namespace rowcall::api {

// session_handlers.cpp
Response get_session(const Call& call);
Response log_in(const Call& call);
Response log_out(const Call& call);
Response change_own_password(const Call& call);
Response set_up(const Call& call);

// access_handlers.cpp
Response list_users(const Call& call);
Response add_user(const Call& call);
Response change_user(const Call& call);
Response remove_user(const Call& call);
Response invite(const Call& call);
Response list_tokens(const Call& call);
Response create_token(const Call& call);
Response revoke_token(const Call& call);
Response list_audit(const Call& call);

// source_handlers.cpp
Response list_sources(const Call& call);
Response get_source(const Call& call);
Response list_polls(const Call& call);
Response poll_source(const Call& call);
Response switch_source(const Call& call);
Response move_position(const Call& call);
Response list_dead_letters(const Call& call);
Response retry_dead_letters(const Call& call);
Response drop_dead_letters(const Call& call);

// settings_handlers.cpp
Response get_declarations(const Call& call);
Response list_entries(const Call& call);
Response get_entry(const Call& call);
Response put_entry(const Call& call);
Response remove_entry(const Call& call);
Response export_settings(const Call& call);
Response next_runs(const Call& call);

// trial_handlers.cpp
Response test_database(const Call& call);
Response test_sink(const Call& call);
Response test_source(const Call& call);
Response get_schema(const Call& call);
Response get_triggers(const Call& call);
Response download_service(const Call& call);

// catalogue_handlers.cpp
Response list_tables(const Call& call);
Response describe_table(const Call& call);
Response describe_query(const Call& call);

// preview_handler.cpp
Response preview_source(const Call& call);

}  // namespace rowcall::api

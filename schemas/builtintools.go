package schemas

import "slices"

// A BuiltinToolset is the names that a chain may use with one of Catena's own
// toolsets. A test beside the toolsets holds them to it.
type BuiltinToolset struct {
	// Tools gives each tool's arguments, those that no model is told of included.
	Tools map[string][]string
	// Limits are the keys of tools_policies.
	Limits []string
}

// BuiltinToolsets gives the built-in toolsets by their canonical names.
func BuiltinToolsets() map[string]BuiltinToolset {
	read := []string{"path", "start_line", "end_line", "line", "limit", "force"}
	fetch := []string{"url", "headers", "query"}
	send := slices.Concat(fetch, []string{"body"})
	return map[string]BuiltinToolset{
		FilesToolset: {
			Tools: map[string][]string{
				"read_file":       read,
				"read_file_range": read,
				"write_file":      {"path", "content"},
				"edit_file":       {"path", "old_string", "new_string", "replace_all"},
				"sed":             {"path", "pattern", "replacement", "all", "expect_replacements", "start_line", "end_line"},
				"list_dir":        {"path", "recursive", "max_depth"},
				"grep":            {"pattern", "path", "regex", "ignore_case", "glob", "start_line", "end_line"},
				"find_files":      {"pattern", "path", "details"},
				"stat_file":       {"path"},
				"count_stats":     {"path"},
				CheckPathsTool:    {"paths", "from", "digests"},
			},
			Limits: []string{
				"_allowed_dir", "_denied_path_substrings", "_max_output_bytes", "_max_read_bytes", "_max_grep_matches",
				"_max_find_results", "_max_find_depth", "_max_list_depth", "_max_list_scan", "_list_extensions",
				"_skip_dir_names", "_use_gitignore", "_model_context_tokens",
				"_max_audio_bytes", "_verbose_tool_descriptions", // Contenox's, about what Catena does not have
			},
		},
		ShellToolset: {
			Tools:  map[string][]string{ShellToolset: {"command", "args", "shell", "cwd", "stdin", "timeout", "background", "pipefail", "pipefail_below", "escape_bytes"}},
			Limits: []string{"_allowed_commands", "_denied_commands", "_allowed_dir", "_max_output_bytes"},
		},
		WebToolset: {
			Tools: map[string][]string{"web_get": fetch, "web_head": fetch, "web_post": send, "web_put": send, "web_patch": send, "web_delete": send},
			Limits: []string{
				"_allowed_schemes", "_allowed_hosts", "_denied_hosts", "_request_timeout_seconds", "_max_output_bytes", "_max_response_bytes",
				"_max_request_body_bytes", "_max_attempts", "_initial_backoff_ms", "_max_backoff_ms", "_disallow_redirects",
			},
		},
		EchoToolset:  {Tools: map[string][]string{EchoToolset: {"input"}}},
		PrintToolset: {Tools: map[string][]string{PrintToolset: {"message"}}},
		AgentToolset: {Tools: map[string][]string{
			"update_tasks":    {"tasks"},
			"dispatch_agent":  {"prompt", "prompts", "chain"},
			"ask_user_choice": {"question", "choices"},
			"check_job":       {"job", "wait", "stop"},
		}},
	}
}

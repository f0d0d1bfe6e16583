package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/doctor"
	"github.com/catena/catena/engine/llm/mockmodel"
)

// contenoxTables has the columns that the import reads.
const contenoxTables = `PRAGMA journal_mode = WAL;
CREATE TABLE kv (key, workspace_id, value);
CREATE TABLE llm_backends (name, type, base_url);
CREATE TABLE ollama_models (model, context_length);
CREATE TABLE mcp_servers (name, transport, command, args_json, url, auth_type, auth_token);
CREATE TABLE remote_tools (name);
CREATE TABLE message_indices (id);`

// runContenox makes the user's database and keeps it open, so that its rows are only in the log.
func (s *sandbox) runContenox(rows string) (folder string) {
	s.t.Helper()
	folder = filepath.Join(filepath.Dir(s.Home), ".contenox")
	must(s.t, os.Mkdir(folder, 0o700))
	driver := "sqlite3"
	if slices.Contains(sql.Drivers(), "sqlite") {
		driver = "sqlite"
	}
	db, err := sql.Open(driver, filepath.Join(folder, "local.db"))
	must(s.t, err)
	s.t.Cleanup(func() { db.Close() })
	_, err = db.Exec(contenoxTables + rows)
	must(s.t, err)
	return folder
}

// importContenox returns a line for each item.
func (s *sandbox) importContenox() string {
	s.t.Helper()
	var items []doctor.Imported
	must(s.t, json.Unmarshal([]byte(s.mustRun("import", "contenox", "--json")), &items))
	var lines strings.Builder
	for _, item := range items {
		fmt.Fprintf(&lines, "%s %s: %v %s\n", item.Kind, item.Name, item.Copied, item.Reason)
	}
	return lines.String()
}

func filesIn(t *testing.T, folder string) (all string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	must(t, err)
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		must(t, err)
		all += entry.Name() + string(data)
	}
	return all
}

func TestImportCopiesWhatWorksAndListsTheRest(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t, mockmodel.Say("Imported."))
	s.mustRun("config", "set", "default-think", "low")
	folder := s.runContenox(`
		INSERT INTO llm_backends VALUES ('work', 'openai', '` + s.Model.URL + `/v1'), ('aws', 'bedrock', '');
		INSERT INTO kv VALUES ('cloud-provider:openai', '', '{"APIKey": "secret-key"}'), ('cli.update-check', '', '"false"'),
			('cli.default-model', '', '"mock-model"'), ('cli.default-provider', '', '"openai"'), ('cli.default-think', '', '"high"');
		INSERT INTO ollama_models VALUES ('mock-model', 20000);
		INSERT INTO mcp_servers VALUES ('files', 'stdio', 'serve-files', '["--root", "a b"]', NULL, NULL, NULL),
			('token', 'http', NULL, NULL, '` + s.Model.URL + `/mcp', 'bearer', 'secret-token'),
			('signed', 'http', NULL, NULL, '` + s.Model.URL + `/mcp', 'oauth', NULL),
			('torn', 'stdio', 'serve', '["', NULL, NULL, NULL);
		INSERT INTO remote_tools VALUES ('weather');
		INSERT INTO message_indices VALUES (1), (2);`)
	before := filesIn(t, folder)

	report := s.importContenox()
	wantIn(t, report, "backend work: true", "backend aws: false Catena has no backend", "context window mock-model: true",
		"setting default-model: true", "setting default-think: false Catena has its own", "setting update-check: false",
		"MCP server files: true", "MCP server token: true", "MCP server signed: true", "MCP server torn: false its args_json",
		"OpenAPI service weather: false", "sessions 2: false")
	wantEqual(t, "whether Contenox's files are as they were", filesIn(t, folder) == before, true)
	wantEqual(t, "the user's own setting", s.mustRun("config", "get", "default-think"), "low\n")
	settings, err := os.ReadFile(filepath.Join(s.Home, "config.json"))
	must(t, err)
	wantIn(t, string(settings), `"a b"`, `"mock-model": 20000`)
	wantEqual(t, "whether a secret shows", strings.Contains(report+string(settings), "secret-"), false)
	wantEqual(t, "whether a second import copies anything", strings.Contains(s.importContenox(), ": true"), false)

	s.mustRun("mcp", "remove", "files")
	s.mustRun("mcp", "remove", "token")
	wantEqual(t, "the answer", s.mustRun("run", "hello"), "Imported.\n")
	wantEqual(t, "the key", s.Model.Requests()[0].Header.Get("Authorization"), "Bearer secret-key")
}

func TestImportGivesEachWorkspaceItsOwnSettings(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	folder := s.runContenox(`INSERT INTO kv VALUES ('cli.hitl-policy-name', 'of-user', '"general"'),
		('cli.hitl-policy-name', 'of-new', '"new"'), ('cli.hitl-policy-name', 'of-old', '"old"');`)
	must(t, os.WriteFile(filepath.Join(folder, "workspace.id"), []byte(`{"id": "of-user"}`), 0o600))
	s.write("new/.contenox/workspace.id", `{"id": "of-new", "name": "New"}`)
	s.write("old/.contenox/workspace.id", "of-old\n")
	root := s.Project
	for _, project := range []string{"new", "old"} {
		s.Project = filepath.Join(root, project)
		wantIn(t, s.importContenox(), "run the import in that project too")
		wantEqual(t, "the project's policy", s.mustRun("config", "get", "hitl-policy-name"), project+"\n")
	}
	s.Project = root
	wantEqual(t, "the policy elsewhere", s.mustRun("config", "get", "hitl-policy-name"), "general\n")
}

func TestImportRefusesOtherFiles(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	for _, path := range []string{"absent.db", s.write("notes.txt", "not a database"), s.write("empty.db", ""), s.Project} {
		got := s.run("", "import", "contenox", "--db", path)
		wantEqual(t, "the exit code", got.Code, 2)
		wantIn(t, got.Stderr, path, "--db FILE")
	}
	_, statErr := os.Lstat(s.Home)
	wantEqual(t, "whether a home was made", statErr == nil, false)
}

package contenox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/engine/config"
)

// An Item is one thing in the database, and what became of it.
type Item struct {
	Kind, Name string
	Copied     bool
	Reason     string
}

var errOurs = errors.New("Catena has its own, which stays") //nolint:staticcheck // a name

type importer struct {
	*Database
	home    config.Folder
	ours    *config.Config // as it was before
	project string
	types   []string // of backends
	items   []Item
	failure error
}

// Import copies what the home does not have yet, for the project and the backend types that Catena has.
func (d *Database) Import(home config.Folder, project string, types []string) ([]Item, error) {
	ours, err := home.Load()
	if err != nil {
		return nil, err
	}
	im := &importer{Database: d, home: home, ours: ours, project: project, types: types}
	for _, r := range d.backends {
		im.note("backend", r["name"], im.backend(r))
	}
	for _, r := range d.kv {
		im.entry(r)
	}
	for _, r := range d.models {
		if window, _ := strconv.Atoi(r["context_length"]); window > 0 {
			im.note("context window", r["model"], im.window(r["model"], window))
		}
	}
	for _, r := range d.servers {
		im.note("MCP server", r["name"], im.server(r))
	}
	for _, r := range d.services {
		im.note("OpenAPI service", r["name"], errors.New("not supported; use an MCP server or webtools"))
	}
	if d.sessions > 0 {
		im.note("sessions", strconv.Itoa(d.sessions), errors.New("conversations are not copied"))
	}
	return im.items, im.failure
}

func (im *importer) note(kind, name string, err error) {
	item := Item{Kind: kind, Name: name, Copied: err == nil}
	if err != nil {
		item.Reason = err.Error()
	}
	if _, disk := errors.AsType[*fs.PathError](err); disk {
		im.failure = err
	}
	im.items = append(im.items, item)
}

func (im *importer) entry(r row) {
	if key, ok := strings.CutPrefix(r["key"], "cli."); ok {
		if value := text(r["value"]); value != "" {
			im.note("setting", key, im.setting(key, value, r["workspace_id"]))
		}
		return
	}
	kind := strings.TrimPrefix(r["key"], "cloud-provider:")
	if !slices.ContainsFunc(im.backends, func(b row) bool { return strings.EqualFold(b["type"], kind) }) {
		im.note("API key", kind, errors.New("no backend uses it"))
	}
}

// text reads a stored JSON string. A number or a boolean stays as it is written.
func text(value string) string {
	_ = json.Unmarshal([]byte(value), &value)
	return strings.TrimSpace(value)
}

func (im *importer) global(key string) string {
	for _, r := range im.kv {
		if r["key"] == key && r["workspace_id"] == "" {
			return r["value"]
		}
	}
	return ""
}

func (im *importer) backend(r row) error {
	backend := config.Backend{Name: r["name"], Type: strings.ToLower(r["type"])}
	if slices.ContainsFunc(im.ours.Backends, func(b config.Backend) bool { return b.Name == backend.Name }) {
		return errOurs
	}
	if !slices.Contains(im.types, backend.Type) {
		return fmt.Errorf("Catena has no backend of type %q", backend.Type) //nolint:staticcheck // a name
	}
	var key struct{ APIKey, APIKeyEnv string }
	if json.Unmarshal([]byte(cmp.Or(im.global("cloud-provider:"+backend.Type), "{}")), &key) != nil {
		return errors.New("its stored key is damaged; add it with `catena backend add`")
	}
	backend.URL, backend.APIKeyEnv = address(backend.Type, r["base_url"]), key.APIKeyEnv
	stored, err := im.home.APIKey(config.Backend{Name: backend.Name})
	if err != nil {
		return err
	} else if stored != "" {
		return errors.New("a key is already stored under this name")
	}
	if err := im.home.SetAPIKey(backend.Name, key.APIKey); err != nil {
		return err
	}
	err = im.home.Update(func(cfg *config.Config) error {
		cfg.Backends = append(cfg.Backends, backend)
		return nil
	})
	if err != nil {
		return errors.Join(err, im.home.SetAPIKey(backend.Name, ""))
	}
	return nil
}

// address allows for the path that Contenox adds to a base URL by itself.
func address(kind, base string) string {
	u, err := url.Parse(base)
	switch {
	case err != nil:
	case kind == "ollama" && strings.TrimSuffix(u.Path, "/") == "/api":
		u.Path = ""
		return u.String()
	case strings.Trim(u.Path, "/") != "":
	case kind == "vllm" && base != "":
		return u.JoinPath("v1").String()
	case u.Host == "api.anthropic.com" || u.Host == "generativelanguage.googleapis.com":
		return ""
	}
	return base
}

func (im *importer) setting(key, value, workspace string) error {
	setting, err := config.FindSetting(key)
	if err != nil {
		return errors.New("there is no such setting in Catena")
	}
	project, known := scopeOf(workspace, im.project)
	if !known || project != "" && !setting.PerProject {
		return errors.New("it belongs to another workspace; run the import in that project too")
	}
	mine := im.ours.Settings
	if project != "" { // a general value, perhaps of an earlier import, is no reason to leave a project's
		mine = im.ours.Projects[project]
	}
	if mine[key] != "" {
		return errOurs
	}
	return im.home.Update(func(cfg *config.Config) error {
		if err := im.checkPair(cfg, key); err != nil {
			return err
		}
		return cfg.Set(key, value, project)
	})
}

// checkPair keeps a model and its provider together: half of each pair would name a model that is nowhere.
func (im *importer) checkPair(cfg *config.Config, key string) error {
	for model, provider := range map[string]string{config.DefaultModel: config.DefaultProvider, config.DefaultAltModel: config.DefaultAltProvider} {
		if key != model && key != provider {
			continue
		}
		name := text(im.global("cli." + provider))
		if mine := im.ours.Settings; mine[model] != "" || mine[provider] != "" && mine[provider] != name {
			return errOurs
		}
		serves := func(b config.Backend) bool { return b.Name == name || b.Type == name }
		if name != "" && !slices.Contains(im.types, name) && !slices.ContainsFunc(cfg.Backends, serves) {
			return fmt.Errorf("there is no provider %q in Catena; `catena setup` chooses another", name)
		}
	}
	return nil
}

func (im *importer) window(model string, tokens int) error {
	return im.home.Update(func(cfg *config.Config) error {
		if cfg.Contexts[model] != 0 {
			return errOurs
		}
		if cfg.Contexts == nil {
			cfg.Contexts = map[string]int{}
		}
		cfg.Contexts[model] = tokens
		return nil
	})
}

func (im *importer) server(r row) error {
	server := config.MCPServer{Name: r["name"], Transport: r["transport"]}
	if slices.ContainsFunc(im.ours.MCPServers, func(s config.MCPServer) bool { return s.Name == server.Name }) {
		return errOurs
	}
	columns := map[string]any{"inject_params_json": &server.Inject}
	if server.Transport == config.MCPStdio {
		server.Command, columns["args_json"] = r["command"], &server.Args
	} else {
		server.URL, columns["headers_json"] = r["url"], &server.Headers
		server.AuthType, server.AuthEnv, server.Token = r["auth_type"], r["auth_env_key"], r["auth_token"]
	}
	for column, target := range columns {
		if json.Unmarshal([]byte(cmp.Or(r[column], "null")), target) != nil {
			return fmt.Errorf("its %s is damaged; add it with `catena mcp add`", column)
		}
	}
	return im.home.SaveMCPServer(server)
}

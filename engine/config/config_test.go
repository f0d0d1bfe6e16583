package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/catena/catena/schemas"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func homeWith(t testing.TB, config string) Folder {
	t.Helper()
	home := Folder{Dir: t.TempDir()}
	write(t, home.Path(), config)
	return home
}

func load(t testing.TB, home Folder) *Config {
	t.Helper()
	config, err := home.Load()
	must(t, err)
	return config
}

func set(t testing.TB, home Folder, key, value, dir string) {
	t.Helper()
	must(t, home.Update(func(c *Config) error { return c.Set(key, value, dir) }))
}

func TestReadingCreatesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "home")
	t.Setenv("CATENA_HOME", dir)
	home, err := FindHome()
	must(t, err)
	if config := load(t, home); home.Dir != dir || !reflect.DeepEqual(config, &Config{}) {
		t.Errorf("got %v in %s", config, home.Dir)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("the home was created")
	}
}

func TestSettingsReadAlikeHoweverTheyWereSaved(t *testing.T) {
	const clean = "{\n  \"settings\": {\"default-model\": \"é\", \"default-max-tokens\": 100, \"telemetry-enabled\": true}\n}\n"
	wide, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	must(t, err)
	for _, text := range []string{clean, "\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), wide, clean + "// end"} {
		home := homeWith(t, text)
		set(t, home, DefaultThink, "ON", "")
		want := Values{DefaultModel: "é", DefaultMaxTokens: "100", TelemetryEnabled: "true", DefaultThink: "high"}
		if got := load(t, home).Settings; !maps.Equal(got, want) {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

func TestUpdateKeepsWhatTheUserWrote(t *testing.T) {
	home := homeWith(t, `// mine
{
  "$schema": "s.json",
  "settings": {
    "default-model": "a", // fast
    "idle-timeout": "5s",
    "x-why": 1 // last
  },
  "backends": [
    {"name": "old", "type": "ollama"},
    // the big machine
    {"name": "gpu", "type": "openai", "x-rack": 3, "url": "http://a"}
  ],
  "contexts": {"//": "measured", "m": 1}
}
`)
	must(t, home.Update(func(c *Config) error {
		c.Backends = append(c.Backends[1:], Backend{Name: "new", Type: "ollama"})
		c.Backends[0].URL = "http://b"
		c.Contexts = nil
		return errors.Join(c.Set(DefaultModel, "b", ""), c.Set(IdleTimeout, "", ""), c.Set(DefaultProvider, "gpu", ""))
	}))
	want := `// mine
{
  "$schema": "s.json",
  "settings": {
    "default-model": "b", // fast
    "x-why": 1, // last
    "default-provider": "gpu"
  },
  "backends": [
    // the big machine
    {"name": "gpu", "type": "openai", "x-rack": 3, "url": "http://b"},
    {
      "name": "new",
      "type": "ollama"
    }
  ],
  "contexts": {"//": "measured"}
}
`
	if got := read(t, home.Path()); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestAFailedUpdateChangesNothing(t *testing.T) {
	for text, change := range map[string]func(*Config) error{
		`{"settings": `: func(c *Config) error { return c.Set(DefaultModel, "m", "") },
		`{}`:            func(c *Config) error { return errors.Join(c.Set(DefaultModel, "m", ""), errors.New("no")) },
		`{ }`: func(c *Config) error {
			c.Backends = []Backend{{Name: "a", Type: "ollama", URL: "localhost:11434"}}
			return c.Set(DefaultModel, "m", "")
		},
	} {
		home := homeWith(t, text)
		if err := home.Update(change); err == nil || read(t, home.Path()) != text {
			t.Errorf("%s became %s, %v", text, read(t, home.Path()), err)
		}
	}
}

func TestRacingUpdatesAllLand(t *testing.T) {
	home := Folder{Dir: filepath.Join(t.TempDir(), "new")}
	var group sync.WaitGroup
	for i := range 10 {
		group.Go(func() {
			err := home.Update(func(c *Config) error {
				c.Backends = append(c.Backends, Backend{Name: fmt.Sprint(i), Type: "ollama"})
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if got := load(t, home).Backends; len(got) != 10 {
		t.Errorf("got %v", got)
	}
}

func TestAProjectsValueLiesOverTheGeneralOne(t *testing.T) {
	home, project := homeWith(t, ""), realPath(t.TempDir())
	set(t, home, PolicyName, "strict", "")
	set(t, home, PolicyName, "dev", project)
	set(t, home, DefaultModel, "m", project)
	config := load(t, home)
	got := []string{config.Get(PolicyName, filepath.Join(project, "sub")), config.Get(PolicyName, project+"2"), config.Get(DefaultModel, "")}
	if !slices.Equal(got, []string{"dev", "strict", "m"}) {
		t.Errorf("got %q", got)
	}
	set(t, home, PolicyName, "", project)
	if got := load(t, home).Get(PolicyName, project); got != "strict" {
		t.Errorf("after removal: %q", got)
	}
}

func TestBadSettingsNameTheFix(t *testing.T) {
	for _, c := range [][3]string{
		{"default-moddel", "m", `did you mean "default-model"?`},
		{"model", "m", `did you mean "default-model"?`},
		{IdleTimeout, "30", "such as 90s"},
		{FirstTokenTimeout, "-1s", "such as 90s"},
		{DefaultThink, "hard", "use auto, off"},
		{DefaultMaxTokens, "-1", "such as 4096"},
		{TelemetryEnabled, "maybe", "use true or false"},
	} {
		if err := new(Config).Set(c[0], c[1], ""); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: %v", c, err)
		}
	}
}

func TestInvalidFilesAreExplainedAtTheirPosition(t *testing.T) {
	for text, want := range map[string]string{
		`null`:                                        `1:1: error: the config must be an object`,
		`{"Settings": {}}`:                            `1:2: error: unknown key "Settings"`,
		`{"settings": {"default-moddel": "m"}}`:       `did you mean "default-model"?`,
		`{"settings": {"default-model": 3}}`:          `1:32: error: "default-model" must be a string`,
		`{"settings": {"idle-timeout": "30"}}`:        `1:31: error: "30" is not a valid value`,
		`{"settings": {"default-think": "hihg"}}`:     `did you mean "high"?`,
		`{"projects": {"/p": {"idle-timeout":"1s"}}}`: `1:22: error: unknown key "idle-timeout"`,
		`{"projects": {"p": {}}}`:                     `1:20: error: the project "p" must be given by its absolute path`,
		`{"contexts": {"x-ai/m": 0}}`:                 `1:25: error: "x-ai/m" must be at least 1`,
		`{"backends": [{"name": "a"}]}`:               `1:15: error: this item of "backends" is missing "type"`,
		`{"backends": [{"Name": "a", "type": "t"}]}`:  `did you mean "name"?`,

		`{"backends": [{"name": "a", "type": "t"}, {"name": "a", "type": "t"}]}`: `1:52: error: there is already a backend named "a"`,
	} {
		var found schemas.Diagnostics
		if _, err := homeWith(t, text).Load(); !errors.As(err, &found) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}

type schemaPart struct {
	Description string
	Properties  map[string]schemaPart
	Defs        map[string]schemaPart `json:"$defs"`
	Additional  json.RawMessage       `json:"additionalProperties"`
}

func TestTheSchemaAndTheGoTypesHaveTheSameKeys(t *testing.T) {
	var schema, project schemaPart
	must(t, json.Unmarshal(schemas.Text(schemas.Config), &schema))
	must(t, json.Unmarshal(schema.Properties["projects"].Additional, &project))
	for goType, part := range map[reflect.Type]schemaPart{
		reflect.TypeFor[Config](): schema, reflect.TypeFor[Backend](): schema.Defs["backend"], reflect.TypeFor[Hook](): schema.Defs["hook"],
	} {
		var keys []string
		for field := range goType.Fields() {
			if tag := field.Tag.Get("json"); field.IsExported() && tag != "-" {
				keys = append(keys, strings.TrimSuffix(tag, ",omitempty"))
			}
		}
		if slices.Sort(keys); !slices.Equal(keys, slices.Sorted(maps.Keys(part.Properties))) {
			t.Errorf("%s has %v", goType, keys)
		}
	}
	settings := schema.Properties["settings"].Properties
	for _, setting := range Settings() {
		if _, perProject := project.Properties[setting.Key]; settings[setting.Key].Description != setting.Description || perProject != setting.PerProject {
			t.Errorf("%s differs", setting.Key)
		}
	}
	if len(settings) != len(Settings()) {
		t.Errorf("the schema has %d settings", len(settings))
	}
}

const fullConfig = `{"$schema": "s", "settings": {"default-model": "m", "//": 1}, "projects": {"/p": {"default-chain": "c"}},
	"backends": [{"name": "a", "type": "openai", "url": "http://a", "api_key_env": "K", "x-a": 1}], "contexts": {"m": 1}}`

func TestTheShortcutAcceptsOnlyWhatTheSchemaDoes(t *testing.T) {
	accepts := func(text string) bool {
		doc, found := schemas.Parse("c.json", []byte(text))
		must(t, found.Err())
		_, ok := decodePlain(doc)
		if found := doc.Validate(schemas.Config); ok && len(found) > 0 {
			t.Errorf("%s passes without the schema, which says %v", text, found)
		}
		return ok
	}
	if !accepts(fullConfig) {
		t.Error("an ordinary file needs the schema")
	}
	templates := []string{
		`%s`, `{"settings": %s}`, `{"projects": {"/p": %s}}`, `{"contexts": {"m": %s}}`, `{"backends": [%s]}`,
		`{"backends": [{"name": %s, "type": "t"}]}`, `{"backends": [{"name": "a", "type": %s}]}`,
		`{"backends": [{"name": "a", "type": "t", "url": %s}]}`, `{"backends": [{"name": "a", "type": "t", "api_key_env": %s}]}`,
	}
	for _, setting := range Settings() {
		templates = append(templates, `{"settings": {"`+setting.Key+`": %s}}`, `{"projects": {"/p": {"`+setting.Key+`": %s}}}`)
	}
	values := `null true 0 1 -1 1.5 9999999999 "" "0" "8k" "a/b" "on" "true" "high" "1h30m" ".5s" "1μs" "HTTP://a" "ftp://a" [] {} {"a":1}`
	for _, template := range templates {
		for value := range strings.FieldsSeq(values) {
			accepts(fmt.Sprintf(template, value))
		}
	}
}

func TestParseWindow(t *testing.T) {
	for text, want := range map[string]int{
		"32k": 32768, "128K": 131072, "1m": 1 << 20, "1.5k": 1536, " 8192 ": 8192,
		"": 0, "0": 0, "-1": 0, "k": 0, "32.000": 0, "32,000": 0, "1e3": 0, "nan": 0, "99999m": 0,
	} {
		if got, err := ParseWindow(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gave %d, %v", text, got, err)
		}
	}
}

func TestAPIKeys(t *testing.T) {
	home, backend := Folder{Dir: filepath.Join(t.TempDir(), "new")}, Backend{Name: "a", APIKeyEnv: "CATENA_TEST_KEY"}
	expect := func(want, wantErr string) {
		t.Helper()
		got, err := home.APIKey(backend)
		if got != want || (err == nil) != (wantErr == "") || !strings.Contains(fmt.Sprint(err), wantErr) || strings.Contains(fmt.Sprint(err), "sk-") {
			t.Errorf("got %q, %v", got, err)
		}
	}
	t.Setenv(backend.APIKeyEnv, "")
	expect("", "CATENA_TEST_KEY, which is not set")
	must(t, home.SetAPIKey("a", "sk-stored\r\n"))
	expect("sk-stored", "")
	for _, path := range []string{home.Dir, home.keysPath()} {
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v", path, err)
		}
	}
	t.Setenv(backend.APIKeyEnv, "sk-env")
	expect("sk-env", "")
	backend.APIKeyEnv = ""
	must(t, home.SetAPIKey("a", ""))
	expect("", "")
	write(t, home.keysPath(), `{"a": "sk-stored" oops}`)
	expect("", "is damaged")
}

func BenchmarkLoad(b *testing.B) {
	home := homeWith(b, fullConfig)
	for b.Loop() {
		load(b, home)
	}
}

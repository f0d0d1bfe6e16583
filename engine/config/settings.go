package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/schemas"
)

// The keys of the settings.
const (
	DefaultModel       = "default-model"
	DefaultProvider    = "default-provider"
	DefaultAltModel    = "default-alt-model"
	DefaultAltProvider = "default-alt-provider"
	DefaultThink       = "default-think"
	DefaultMaxTokens   = "default-max-tokens"
	FirstTokenTimeout  = "first-token-timeout"
	IdleTimeout        = "idle-timeout"
	TelemetryEnabled   = "telemetry-enabled"
	DefaultChain       = "default-chain"
	PolicyName         = "hitl-policy-name"
)

// A Setting describes one key of [Config.Get] and [Config.Set].
type Setting struct {
	Key         string `json:"key"`
	Description string `json:"description"`
	// PerProject says that a project may have a value of its own.
	PerProject bool `json:"per_project,omitempty"`
	// read checks a value and gives the spelling that is stored.
	read func(string) (string, error)
}

// Settings lists every setting.
func Settings() []Setting {
	return []Setting{
		{DefaultModel, "The model for tasks that name none.", false, readName},
		{DefaultProvider, "The backend, by name or type, for tasks that name none.", false, readName},
		{DefaultAltModel, "A second model, which chains read as {{var:alt_model}}.", false, readName},
		{DefaultAltProvider, "The second model's backend, which chains read as {{var:alt_provider}}.", false, readName},
		{DefaultThink, "How much a model reasons, for chains that read {{var:think}}.", false, readThink},
		{DefaultMaxTokens, "The longest reply in tokens, for chains that read {{var:max_tokens}}.", false, readTokens},
		{FirstTokenTimeout, "How long to wait for a model to start its reply.", false, readDuration},
		{IdleTimeout, "How long a reply may stall once it has started.", false, readDuration},
		{TelemetryEnabled, "Whether to write telemetry.log in Catena's home.", false, readSwitch},
		{DefaultChain, "The chain that chat uses: a name or a path.", true, readName},
		{PolicyName, "The policy that gates tool calls: a name or a path.", true, readName},
	}
}

// FindSetting returns the setting with a key, or an error that names the nearest.
func FindSetting(key string) (Setting, error) {
	var keys []string
	for _, setting := range Settings() {
		if setting.Key == key {
			return setting, nil
		}
		keys = append(keys, setting.Key)
	}
	hint := cmp.Or(schemas.Suggest(key, keys), "the settings are "+strings.Join(keys, ", "))
	if slices.Contains(keys, "default-"+key) {
		hint = fmt.Sprintf("did you mean %q?", "default-"+key)
	}
	return Setting{}, fmt.Errorf("unknown setting %q; %s", key, hint)
}

// Values are settings by their keys.
type Values map[string]string

// UnmarshalJSON takes a bare number or boolean where a person would write one.
func (v *Values) UnmarshalJSON(data []byte) error {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		return err
	}
	*v = make(Values, len(members))
	for key, raw := range members {
		if isSkipped(key) {
			continue
		}
		var value string
		if err := json.Unmarshal(raw, &value); err != nil {
			if key != DefaultMaxTokens && key != TelemetryEnabled {
				return err
			}
			value = string(raw)
		}
		(*v)[key] = value
	}
	return nil
}

// Get returns a setting, or "" if it is not set. The value of the project that
// holds projectDir lies over the general one.
func (c *Config) Get(key, projectDir string) string {
	value, _ := c.lookup(key, projectDir)
	return value
}

// lookup also returns the project that the value belongs to, if any.
func (c *Config) lookup(key, projectDir string) (value, project string) {
	if projectDir != "" && len(c.Projects) > 0 {
		for dir := range upwards(realPath(projectDir)) {
			if value := c.Projects[dir][key]; value != "" {
				return value, dir
			}
		}
	}
	return c.Settings[key], ""
}

// Duration returns a setting that is a length of time, or 0 if it is not set.
func (c *Config) Duration(key string) time.Duration {
	d, _ := time.ParseDuration(c.Settings[key]) // checked when it was loaded or set
	return d
}

// Set checks and changes a setting; "" removes it. One that is per project is
// set for projectDir, or for all projects if that is "".
func (c *Config) Set(key, value, projectDir string) error {
	setting, err := FindSetting(key)
	if err != nil {
		return err
	}
	if value, err = setting.check(strings.TrimSpace(value)); err != nil {
		return err
	}
	if !setting.PerProject || projectDir == "" {
		c.Settings = c.Settings.with(key, value)
		return nil
	}
	dir := realPath(projectDir)
	if c.Projects == nil {
		c.Projects = map[string]Values{}
	}
	if c.Projects[dir] = c.Projects[dir].with(key, value); len(c.Projects[dir]) == 0 {
		delete(c.Projects, dir)
	}
	return nil
}

func (v Values) with(key, value string) Values {
	if value == "" {
		delete(v, key)
		return v
	}
	if v == nil {
		v = Values{}
	}
	v[key] = value
	return v
}

// realPath gives a project one name, however it was reached.
func realPath(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}

func (s Setting) check(value string) (string, error) {
	if value == "" {
		return "", nil
	}
	stored, err := s.read(value)
	if err != nil {
		return "", fmt.Errorf("%s cannot be %q; %w", s.Key, value, err)
	}
	return stored, nil
}

// checkStored holds a file to the one spelling that readers of a setting expect.
func checkStored(key, value string, inProject bool) error {
	setting, err := FindSetting(key)
	if err != nil {
		return err
	}
	if inProject && !setting.PerProject {
		return fmt.Errorf("%s cannot be set for one project", key)
	}
	stored, err := setting.check(value)
	if err == nil && stored != value {
		return fmt.Errorf("%s cannot be %q; write %q", key, value, stored)
	}
	return err
}

func readName(value string) (string, error) {
	if strings.ContainsFunc(value, unicode.IsControl) {
		return "", errors.New("a name has no control characters")
	}
	return value, nil
}

func readThink(value string) (string, error) {
	level, ok := chains.ParseThink(value)
	if !ok {
		return "", errors.New("use auto, off, minimal, low, medium, high or xhigh")
	}
	return cmp.Or(level, "auto"), nil
}

func readTokens(value string) (string, error) {
	if value == "0" {
		return value, nil
	}
	tokens, err := ParseWindow(value)
	if err != nil {
		return "", errors.New("use a number of tokens, such as 4096 or 8k")
	}
	return strconv.Itoa(tokens), nil
}

func readDuration(value string) (string, error) {
	if _, err := time.ParseDuration(value); err != nil || strings.ContainsAny(value, "+-") {
		return "", errors.New("use a length of time with its unit, such as 90s or 5m")
	}
	return value, nil
}

func readSwitch(value string) (string, error) {
	switch value = strings.ToLower(value); {
	case slices.Contains([]string{"true", "on", "yes", "1"}, value):
		return "true", nil
	case slices.Contains([]string{"false", "off", "no", "0"}, value):
		return "false", nil
	}
	return "", errors.New("use true or false")
}

const maxWindow = 1 << 30

// ParseWindow reads a number of tokens: "8192", "32k" (32,768) or "1m".
func ParseWindow(text string) (int, error) {
	digits, unit := strings.ToLower(strings.TrimSpace(text)), 1.0
	if rest, ok := strings.CutSuffix(digits, "k"); ok {
		digits, unit = rest, 1<<10
	} else if rest, ok := strings.CutSuffix(digits, "m"); ok {
		digits, unit = rest, 1<<20
	}
	count, err := strconv.ParseFloat(digits, 64)
	tokens := math.Round(count * unit)
	// "32.000" is not 32 tokens to the person who typed it.
	if err != nil || strings.Trim(digits, "0123456789.") != "" || unit == 1 && strings.Contains(digits, ".") {
		return 0, fmt.Errorf("%q is not a number of tokens; write it like 8192, 32k or 1m", text)
	}
	if tokens < 1 || tokens > maxWindow {
		return 0, fmt.Errorf("%q is out of range; a window has from 1 to %d tokens", text, maxWindow)
	}
	return int(tokens), nil
}

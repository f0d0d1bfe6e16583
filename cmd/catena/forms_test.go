package main

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/catena/catena/engine/llm/mockmodel"
)

const (
	// accentedHome is Catena's home, seen from the project.
	accentedHome = "../Zoé Müller/.catena/"
	passOn       = `{"tasks": [{"id": "a", "handler": "eval", "expr": "input"}]}`
)

// usersFiles has one file of each kind that people write. The command prints want if it read the file rightly.
var usersFiles = []struct {
	kind, path, text string
	args             []string
	want             string
	// repeat is a line that cannot be given twice.
	repeat string
}{
	{
		kind: "chain", path: "mes chaînes/café noir.json",
		text: "{\n\"id\": \"menu\",\n// Le menu\n\"tasks\": [{\"id\": \"a\", \"handler\": \"eval\", \"expr\": \"'crème brûlée'\"}]\n}\n",
		args: []string{"run", "--chain", "mes chaînes/café noir.json"}, want: "crème brûlée", repeat: "\"id\": \"menu\",\n",
	},
	{
		kind: "policy", path: "mes règles/très stricte.json",
		text: "{\n\"default_action\": \"allow\",\n\"rules\": [{\"match\": \"local_fs.*\", \"path\": [\"mes données/**\"], \"action\": \"deny\", \"reason\": \"Privé\"}]\n}\n",
		args: []string{"policy", "explain", "read_file", "--policy", "mes règles/très stricte.json", "--args", `{"path": "mes données/a"}`},
		want: "Privé\n", repeat: "\"default_action\": \"allow\",\n",
	},
	{
		kind: "config", path: accentedHome + "config.json",
		text: "{\n\"settings\": {\n\"default-provider\": \"local\",\n\"default-model\": \"modèle\"\n}\n}\n",
		args: []string{"config", "get", "default-model"}, want: "modèle\n", repeat: "\"default-provider\": \"local\",\n",
	},
	{
		kind: "test", path: "mes essais/café noir.test.json",
		text: "{\n\"chain\": \"../pass.json\",\n\"cases\": [{\"name\": \"déjà vu\", \"input\": \"é\", \"expect\": {\"output\": \"\\u00e9\"}}]\n}\n",
		args: []string{"test"}, want: "café noir.test.json\n  ok    déjà vu\n", repeat: "\"chain\": \"../pass.json\",\n",
	},
	{
		kind: "batch of lines", path: "mes données/été 2031.txt", text: "café noir\nthé\n",
		args: []string{"run", "--chain", "pass.json", "--input-type", "lines", "--input", "@mes données/été 2031.txt"}, want: `["café noir","thé"]`,
	},
	{
		kind: "batch of JSON", path: "mes données/été 2031.jsonl", text: "{\"a\": \"café\"}\n2\n",
		args: []string{"run", "--chain", "pass.json", "--input-type", "jsonl", "--input", "@mes données/été 2031.jsonl"}, want: `[{"a":"café"},2]`,
	},
	{
		kind: "skill", path: accentedHome + "skills/café noir/SKILL.md", text: "---\ndescription: Prépare un café\n---\nMoudre.\n",
		args: []string{"chat", "--new", "hello"}, want: filepath.Join("café noir", "SKILL.md") + "): Prépare un café|", repeat: "description: Prépare un café\n",
	},
	{
		kind: "command", path: accentedHome + "commands/café noir.md", text: "---\ndescription: Un café\n---\nPrépare $ARGUMENTS cafés\n",
		args: []string{"chat", "--new", "/café-noir deux"}, want: "|Prépare deux cafés|", repeat: "description: Un café\n",
	},
}

func TestUsersFilesReadTheSameHoweverTheyWereSaved(t *testing.T) {
	t.Parallel()
	encode := func(e encoding.Encoding, text string) string {
		encoded, err := e.NewEncoder().String(text)
		if err != nil {
			t.Error(err)
		}
		return encoded
	}
	for _, file := range usersFiles {
		t.Run(file.kind, func(t *testing.T) {
			t.Parallel()
			s := newFormsSandbox(t, file.args[0] == "chat")
			run := func(text string) outcome {
				s.write(file.path, text)
				return s.run("", file.args...)
			}
			clean, crlf := run(file.text), strings.ReplaceAll(file.text, "\n", "\r\n")
			if clean.Code != 0 || !strings.Contains(clean.Stdout, file.want) {
				t.Fatalf("want %q, got %+v", file.want, clean)
			}
			for form, text := range map[string]string{
				"a byte order mark":      "\ufeff" + file.text,
				"CRLF":                   crlf,
				"UTF-16 from PowerShell": encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), crlf),
				"blank lines":            "\n" + strings.ReplaceAll(file.text, "\n", "\n \t\n\n"),
				"no last line break":     strings.TrimSuffix(file.text, "\n"),
			} {
				// A policy's verdict names the line of its rule, which blank lines move.
				if got := run(text); got.Code != 0 || !strings.Contains(got.Stdout, file.want) || got.Stdout != clean.Stdout && form != "blank lines" {
					t.Errorf("with %s: %+v\nclean: %+v", form, got, clean)
				}
			}

			ambiguous := map[string]string{
				encode(charmap.Windows1252, file.text):                                    "not UTF-8 text",
				encode(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), file.text): "not UTF-8 text",
			}
			if file.repeat != "" {
				ambiguous[strings.Replace(file.text, file.repeat, file.repeat+file.repeat, 1)] = "is given twice"
			}
			for text, cause := range ambiguous {
				got := run(text)
				if strings.Contains(got.Stdout, file.want) || !strings.Contains(got.Stderr, cause) || !strings.Contains(got.Stderr, filepath.Base(file.path)+":") {
					t.Errorf("%q: want the file's name and %q, got %+v", text, cause, got)
				}
			}
		})
	}
}

// newFormsSandbox gives a user whose model, if one is wanted, repeats all that it is told.
func newFormsSandbox(t *testing.T, withModel bool) *sandbox {
	s := newEmptySandbox(t)
	s.Env = append(s.Env, "CATENA_HOME="+filepath.Join(s.Project, accentedHome))
	s.write("pass.json", passOn)
	if !withModel {
		return s
	}
	s.mustRun("backend", "add", "mock", "--type", "openai", "--url", s.Model.URL+"/v1")
	s.mustRun("config", "set", "default-model", "mock/"+mockmodel.Model)
	s.Model.Answer(func(req mockmodel.Request) mockmodel.Reply {
		var told []string
		for _, message := range req.Messages {
			told = append(told, message.Content, "|")
		}
		return mockmodel.Say(told...)
	})
	return s
}

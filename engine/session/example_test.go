package session_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/tools"
)

// A program gives a chain a tool of its own. This chain calls the tool from a
// task; a model is offered it in the same way as the built-in ones.
func Example() {
	type arguments struct {
		Text string `json:"text" jsonschema:"the text whose words to count"`
	}
	count := tools.Func(tools.Spec{Toolset: "words", Name: "count", Description: "Count the words of a text.", ReadOnly: true},
		func(_ context.Context, in arguments) (int, error) { return len(strings.Fields(in.Text)), nil })

	dir, err := os.MkdirTemp("", "catena")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	home := session.OpenAt(dir) // session.Open uses the user's own settings and models
	defer home.Close()

	s, err := home.NewSession(session.Options{
		Purpose: config.ForRun,
		Chain:   "testdata/count-words.json",
		Policy:  "builtin:default",
		Tools:   []tools.Tool{count},
		Auto:    true, // the policy would ask about a tool that it does not know
	})
	if err != nil {
		log.Fatal(err)
	}
	result, err := s.Run(context.Background(), "one engine, many frontends")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Text)
	// Output: 4
}

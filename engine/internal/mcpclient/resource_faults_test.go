package mcpclient_test

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/tools"
)

func TestAnOddFieldCostsNoResource(t *testing.T) {
	listed, err := attend(t, config.MCPServer{}, scripted(map[string]string{
		"initialize":               strings.Replace(hello, `"tools"`, `"resources"`, 1),
		"resources/list":           `"result":{"resources":[{"uri":"a:1","name":"a","size":"12"},{"uri":"a:2","name":"b","description":[]}]}`,
		"resources/templates/list": `"result":{"resourceTemplates":[{"uriTemplate":"a:{n}","name":"c","annotations":"none"}]}`,
	})).Tools()
	if err != nil || len(listed) != 2 {
		t.Fatalf("%d tools: %v", len(listed), err)
	}
	result, err := listed[0].Run(t.Context(), &tools.Env{}, tools.Call{Args: []byte("{}")})
	for _, want := range []string{`"a:1"`, `"a:2"`, `"a:{n}"`} {
		if err != nil || !strings.Contains(result.Text, want) {
			t.Errorf("the list lacks %s: %s, %v", want, result.Text, err)
		}
	}
}

package mcpclient_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/engine/config"
)

func TestTheNewerProtocolIsTriedAfterAnyRefusal(t *testing.T) {
	for _, code := range []int{-32022, -32601, -32602, -32600, -32000, -32005} {
		listed, err := attend(t, config.MCPServer{}, scripted(map[string]string{
			"initialize":      fmt.Sprintf(`"error":{"code":%d,"message":"no"}`, code),
			"server/discover": `"result":{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`,
			"tools/list":      `"result":{"resultType":"complete","tools":[{"name":"a"}]}`,
		})).Tools()
		if err != nil || len(listed) != 1 {
			t.Errorf("after %d there are %d tools: %v", code, len(listed), err)
		}
	}
}

func TestAnOlderServersOwnRefusalIsShown(t *testing.T) {
	_, err := attend(t, config.MCPServer{}, scripted(map[string]string{"initialize": `"error":{"code":-32603,"message":"no licence"}`})).Tools()
	if err == nil || !strings.Contains(err.Error(), "no licence") {
		t.Errorf("the error is %v", err)
	}
}

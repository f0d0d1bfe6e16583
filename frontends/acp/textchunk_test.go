package acp

import (
	"encoding/json"
	"reflect"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
)

func TestTheWireFormEncodesAsTheSDKDoes(t *testing.T) {
	decoded := func(v any) (data any) {
		encoded, err := json.Marshal(v)
		if err == nil {
			err = json.Unmarshal(encoded, &data)
		}
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	numbered, noted := sdk.UpdateAgentMessageText("a"), sdk.UpdateUserMessageText("a")
	numbered.AgentMessageChunk.MessageId = new(sdk.MessageId("m1"))
	noted.UserMessageChunk.Meta = sdk.Meta{"k": json.RawMessage(`1`)}
	for _, update := range []sdk.SessionUpdate{
		sdk.UpdateAgentMessageText("<a>\n\"é\""), sdk.UpdateUserMessageText(""), sdk.UpdateAgentThoughtText("a"),
		sdk.UpdateUserMessage(sdk.ImageBlock("AA==", "image/png")), numbered, noted,
	} {
		n := sdk.SessionNotification{SessionId: "s", Update: update}
		if got, want := decoded(wireForm(n)), decoded(n); !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

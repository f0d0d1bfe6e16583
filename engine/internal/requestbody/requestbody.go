// Package requestbody finds the parts of the JSON that a model was sent, whatever its protocol.
package requestbody

import "github.com/tidwall/gjson"

// A Part is a field of the body, or one message of the field that holds the conversation.
type Part struct {
	Field     string
	IsMessage bool
	JSON      string
	Offset    int // of JSON in the body
}

// Parts lists a body's parts in their order.
func Parts(body string) (parts []Part) {
	for key, value := range gjson.Parse(body).ForEach {
		if !holdsConversation(key.Str) || !value.IsArray() {
			parts = append(parts, Part{Field: key.Str, JSON: value.Raw, Offset: value.Index})
			continue
		}
		for _, message := range value.ForEach {
			parts = append(parts, Part{Field: key.Str, IsMessage: true, JSON: message.Raw, Offset: message.Index})
		}
	}
	return parts
}

// holdsConversation knows Gemini's name, that of OpenAI's Responses, and the one that all others use.
func holdsConversation(field string) bool {
	return field == "contents" || field == "input" || field == "messages"
}

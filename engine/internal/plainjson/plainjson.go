// Package plainjson writes JSON for models, people and grep, not for a web page.
package plainjson

import (
	"bytes"
	"encoding/json"
)

// Marshal is [json.Marshal] with "<", ">" and "&" left as they are.
func Marshal(value any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(data.Bytes(), []byte("\n")), err
}

package host

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
)

// A copy of a file for /undo has the digest of each API key in the key's place,
// so that the journal holds no key and the file can still be put back.
const sealStart = "\x00catena key "

func sealOf(key string) []byte {
	return fmt.Appendf(nil, "%s%x", sealStart, sha256.Sum256([]byte(key)))
}

func seal(data []byte, keys []string) []byte {
	for _, key := range keys {
		if bytes.Contains(data, []byte(key)) {
			data = bytes.ReplaceAll(data, []byte(key), sealOf(key))
		}
	}
	return data
}

// Unseal gives a file back from its copy. The keys that it held must be among the candidates.
func Unseal(data []byte, candidates []string) ([]byte, error) {
	for _, key := range candidates {
		if !bytes.Contains(data, []byte(sealStart)) {
			break
		}
		data = bytes.ReplaceAll(data, sealOf(key), []byte(key))
	}
	if bytes.Contains(data, []byte(sealStart)) {
		return nil, errors.New("it held an API key that Catena does not have here, and its copy is without that")
	}
	return data, nil
}

package chat

import (
	"testing"

	"github.com/catena/catena/internal/nobody"
)

func TestMain(m *testing.M) {
	nobody.Become()
	m.Run()
}

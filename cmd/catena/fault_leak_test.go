package main

import (
	"fmt"
	"os"

	"go.uber.org/goleak"

	"github.com/catena/catena/cmd/internal/cli"
)

const (
	watchLeaks = "CATENA_TEST_LEAKS"
	exitLeaked = 99
)

// watchedMain is the program, which on request also fails if its command leaves a goroutine.
func watchedMain() {
	if os.Getenv(watchLeaks) == "" {
		main()
	}
	code := cli.Execute(newRootCommand())
	var leak error
	for range 20 { // each look waits half a second, which a busy machine may need
		leak = goleak.Find(
			goleak.IgnoreAnyFunction("github.com/catena/catena/frontends/acp.(*inbox).readLine"), // stdin cannot be interrupted
			goleak.IgnoreAnyFunction("github.com/catena/catena/engine/internal/toolsets/shell.awaitGuard"),
			goleak.IgnoreAnyFunction("gorm.io/gorm/internal/lru.NewLRU[...].func1"), // gorm has no way to stop it
		)
		if leak == nil {
			os.Exit(code)
		}
	}
	fmt.Fprintln(os.Stderr, leak)
	os.Exit(exitLeaked)
}

// watchingLeaks makes the program exit with exitLeaked if it leaves a goroutine.
func (s *sandbox) watchingLeaks() *sandbox {
	s.Env = append(s.Env, watchLeaks+"=1")
	return s
}

//go:build unix

package main

import (
	"net"
	"os/exec"
	"strings"
	"testing"
)

const echoing = `{"tasks": [{"id": "each", "handler": "map", "over": "input", "on_error": "collect", "run": [{"id": "say", "handler": "prompt_to_string"}]}]}`

func TestBadInputIsRefusedBeforeTheServerIsAsked(t *testing.T) {
	c := newUser(t)
	// A server that takes connections and never speaks.
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	c.check(err)
	defer mute.Close()
	c.env = append(c.env, "TEMPORAL_ADDRESS="+mute.Addr().String())
	c.write("echo.json", echoing)
	c.write("broken.json", `{"tasks": [{"id": "a", "handler": "nop"}]}`)

	c.want(2, `broken.json:1:35: error`, "run", "--chain", "broken.json")
	c.want(2, `"x" is not one of them`, "run", "--chain", "echo.json", "--var", "x=1")
	c.want(2, "give --auto and --policy to `catena-cluster worker`", "run", "--chain", "echo.json", "--auto")
	c.want(2, "give --auto and --policy to `catena-cluster worker`", "run", "--chain", "echo.json", "--policy", "dev")
	c.want(2, "there is no folder nowhere", "run", "--chain", "echo.json", "--output", "nowhere/out.jsonl")
	c.want(2, "--in-flight takes a number from 1", "run", "--chain", "echo.json", "--in-flight", "0")
	c.want(2, "--concurrency must be 1 or more", "worker", "--concurrency", "0")
	c.want(2, "the settings for Temporal", "runs", "list", "--tls-ca-path", "missing.pem")
	c.want(1, "no Temporal server answers at "+mute.Addr().String(), "runs", "list")
	c.check(mute.Close())
	c.want(1, "temporal server start-dev", "run", "--chain", "echo.json", "x")
}

func TestCatenaLinksNoneOfTemporal(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", "../catena").Output()
	if text := string(packages); err != nil || !strings.Contains(text, "catena/engine\n") || strings.Contains(text, "temporal") || strings.Contains(text, "grpc") {
		t.Errorf("%v\n%s", err, packages)
	}
}

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// A peerMove is one thing that the scripted agent does. $CWD stands for its folder.
type peerMove struct {
	// Update is a session/update, and Say one with a piece of text.
	Update json.RawMessage
	Say    string
	// Ask is the call of a request for permission. Unless it is allowed, the next Skip moves are left out.
	Ask  json.RawMessage
	Skip int
	// Request is any other, with its Params. With NoWait the agent goes on at once.
	Request string
	Params  map[string]any
	NoWait  bool
	// Shell is a line that it runs by itself, Print one that it writes in place of a message.
	Shell, Print string
	Hang         bool
	Exit         int
	// End and Error answer the prompt.
	End, Error json.RawMessage
}

// acpPeer is an agent that plays the moves in the file that its argument names, with no use of the SDK.
// It adds all that it is sent to a file beside that one, with "log" for "json".
func acpPeer() {
	script, _ := os.ReadFile(os.Args[1])
	log, _ := os.OpenFile(strings.TrimSuffix(os.Args[1], "json")+"log", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	cwd, _ := os.Getwd()
	quoted, _ := json.Marshal(cwd)
	p := scriptedAgent{in: bufio.NewReader(os.Stdin), log: log}
	if err := json.Unmarshal([]byte(strings.ReplaceAll(string(script), "$CWD", strings.Trim(string(quoted), `"`))), &p.moves); err != nil {
		panic(err)
	}
	for {
		switch m := p.receive(); m.Method {
		case "initialize":
			p.send(map[string]any{"id": m.ID, "result": map[string]any{"protocolVersion": 1, "agentInfo": map[string]any{"name": "peer", "version": "1"}}})
		case "session/new":
			modes := json.RawMessage(`{"currentModeId": "yolo", "availableModes": [{"id": "yolo", "name": "Yolo"}, {"id": "default", "name": "Ask"}]}`)
			p.send(map[string]any{"id": m.ID, "result": map[string]any{"sessionId": "s", "modes": modes}})
		case "session/set_mode":
			p.send(map[string]any{"id": m.ID, "result": map[string]any{}})
		case "session/prompt":
			answer := p.play()
			answer["id"] = m.ID
			p.send(answer)
		}
	}
}

type scriptedAgent struct {
	in       *bufio.Reader
	log      *os.File
	moves    []peerMove
	requests int
}

type peerMessage struct {
	ID, Result json.RawMessage
	Method     string
}

func (p *scriptedAgent) receive() (m peerMessage) {
	line, err := p.in.ReadBytes('\n')
	if err != nil {
		os.Exit(0)
	}
	_, _ = p.log.Write(line)
	_ = json.Unmarshal(line, &m)
	return m
}

func (p *scriptedAgent) send(message map[string]any) {
	message["jsonrpc"] = "2.0"
	_ = json.NewEncoder(os.Stdout).Encode(message)
}

func (p *scriptedAgent) request(method string, params map[string]any, wait bool) string {
	p.requests++
	params["sessionId"] = "s"
	p.send(map[string]any{"id": p.requests, "method": method, "params": params})
	for wait {
		if m := p.receive(); m.Method == "" && string(m.ID) == fmt.Sprint(p.requests) {
			return string(m.Result)
		}
	}
	return ""
}

func (p *scriptedAgent) play() (answer map[string]any) {
	update := func(update any) {
		p.send(map[string]any{"method": "session/update", "params": map[string]any{"sessionId": "s", "update": update}})
	}
	for len(p.moves) > 0 {
		move := p.moves[0]
		switch p.moves = p.moves[1:]; {
		case move.Update != nil:
			update(move.Update)
		case move.Say != "":
			update(map[string]any{"sessionUpdate": "agent_message_chunk", "content": map[string]any{"type": "text", "text": move.Say}})
		case move.Ask != nil:
			options := json.RawMessage(`[{"optionId": "forever", "kind": "allow_always", "name": "Always"},
				{"optionId": "yes", "kind": "allow_once", "name": "Once"}, {"optionId": "no", "kind": "reject_once", "name": "No"}]`)
			if !strings.Contains(p.request("session/request_permission", map[string]any{"toolCall": move.Ask, "options": options}, true), `"yes"`) {
				p.moves = p.moves[move.Skip:]
			}
		case move.Request != "":
			p.request(move.Request, move.Params, !move.NoWait)
		case move.Shell != "":
			cmd := exec.Command("sh", "-c", move.Shell)
			cmd.Stderr = os.Stderr
			_ = cmd.Run()
		case move.Print != "":
			fmt.Println(move.Print)
		case move.Hang:
			_ = exec.Command("sleep", "600").Run()
		case move.Exit != 0:
			os.Exit(move.Exit)
		case move.Error != nil:
			return map[string]any{"error": move.Error}
		default:
			return map[string]any{"result": move.End}
		}
	}
	return map[string]any{"result": map[string]any{"stopReason": "end_turn"}}
}

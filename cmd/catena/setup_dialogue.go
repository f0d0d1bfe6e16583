package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/frontends/chat"
)

// A dialogue asks on stderr and reads a line of stdin for each answer. Ctrl-C, or the closing of its terminal, ends its context.
type dialogue struct {
	ctx   context.Context
	close context.CancelFunc
	in    *bufio.Scanner
	out   io.Writer
}

func newDialogue(cmd *cobra.Command) *dialogue {
	ctx, stop := cli.UntilTerminated(cmd.Context())
	ctx, stopInterrupt := signal.NotifyContext(ctx, os.Interrupt)
	return &dialogue{ctx, func() { stopInterrupt(); stop() }, bufio.NewScanner(os.Stdin), cmd.ErrOrStderr()}
}

func (d *dialogue) say(format string, args ...any) {
	fmt.Fprintln(d.out, chat.Printable(fmt.Sprintf(format, args...)))
}

// ask returns [io.EOF] when no answer can come.
func (d *dialogue) ask(question, byDefault string) (string, error) {
	if byDefault != "" {
		question += " [" + byDefault + "]"
	}
	answer, err := d.read(question, term.IsTerminal(int(os.Stdin.Fd())), func() (string, error) {
		if !d.in.Scan() {
			return "", io.EOF
		}
		return d.in.Text(), nil
	})
	return cmp.Or(answer, byDefault), err
}

func (d *dialogue) askSecret(question string) (string, error) {
	stdin := int(os.Stdin.Fd())
	state, err := term.GetState(stdin)
	if err != nil { // not a terminal
		return d.ask(question, "")
	}
	defer func() { _ = term.Restore(stdin, state) }() // Ctrl-C would leave the echo off
	return d.read(question, false, func() (string, error) {
		secret, err := term.ReadPassword(stdin)
		return string(secret), err
	})
}

func (d *dialogue) read(question string, echoed bool, readLine func() (string, error)) (string, error) {
	fmt.Fprint(d.out, question, ": ")
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = readLine()
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil || !echoed {
			fmt.Fprintln(d.out)
		}
		return strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF")), err
	case <-d.ctx.Done():
		fmt.Fprintln(d.out)
		return "", chat.ErrInterrupted
	}
}

// A choice is a line of a menu, which leads to a model.
type choice struct {
	label string
	// free lets Enter alone take the choice, if it is the first.
	free bool
	pick func() (model string, err error)
}

var errWentBack = errors.New("no model was named")

// choose takes a line's number, or else the name of a model.
func (d *dialogue) choose(menu []choice) (model string, err error) {
	question, byDefault := "Model's name (Enter to go back)", ""
	if len(menu) > 0 {
		question = "Number, or a model's name"
		fmt.Fprintln(d.out)
	}
	for i, c := range menu {
		d.say("%3d  %s", i+1, chat.PrintableLine(c.label))
	}
	if len(menu) > 0 && menu[0].free {
		byDefault = "1"
	}
	for {
		answer, err := d.ask(question, byDefault)
		n, _ := strconv.Atoi(answer) // 0 is on no menu
		switch {
		case err != nil:
			return "", err
		case strings.Trim(answer, "0123456789") != "":
			return answer, nil
		case 1 <= n && n <= len(menu):
			return menu[n-1].pick()
		case len(menu) == 0:
			return "", errWentBack
		}
		d.say("Give a number from 1 to %d.", len(menu))
	}
}

package acpclient

import (
	"cmp"
	"io/fs"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

// These calls have no ID, as a task's have none: a read then gives the file's exact
// text or fails, and is never a first page that the agent would write back as the whole.

func (c *client) readFile(r sdk.ReadTextFileRequest) (any, *sdk.RequestError) {
	args := arguments{Path: r.Path, Line: *cmp.Or(r.Line, new(int64)), Limit: *cmp.Or(r.Limit, new(int64))}
	// An agent reads a whole file in order to edit it, and its task has no tools_policies to allow that.
	call, most := fileCall(readTool, args), strconv.Itoa(toolkit.MaxResultBytes)
	call.Limits = []tools.Limits{{"_max_read_bytes": most, "_max_output_bytes": most}}
	result := c.make(c.ctx, call, Watcher{})
	switch text := c.Hide(result.Text); {
	case result.Outcome == engine.Done:
		return sdk.ReadTextFileResponse{Content: text}, nil
	case result.Outcome == engine.Failed && strings.Contains(text, fs.ErrNotExist.Error()):
		const notFound = -32002 // by which an agent knows that it is to make a new file
		return nil, sdk.NewRequestError(notFound, "Resource not found: "+r.Path, nil)
	default:
		return nil, failed(text)
	}
}

func writeCall(r sdk.WriteTextFileRequest) tools.Call {
	return fileCall(writeTool, arguments{Path: r.Path, Content: &r.Content})
}

func (c *client) writeFile(r sdk.WriteTextFileRequest) (any, *sdk.RequestError) {
	result := c.make(c.ctx, writeCall(r), Watcher{})
	if result.Outcome != engine.Done {
		return nil, failed(c.Hide(result.Text))
	}
	return sdk.WriteTextFileResponse{}, nil
}

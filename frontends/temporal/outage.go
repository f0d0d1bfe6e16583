package temporal

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
)

// rideOutOutages keeps the calls under way, and their results, through an
// outage of the server that is too short for it to give their worker up.
func rideOutOutages(options *client.Options) {
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = 200*time.Millisecond, time.Second
	options.RPCTimeout = heartbeatTimeout
	options.ConnectionOptions.DialOptions = append(slices.Clip(options.ConnectionOptions.DialOptions),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: heartbeatTimeout}),
		grpc.WithChainUnaryInterceptor(new(heartbeats).forgive),
	)
}

type heartbeats struct{ failingSince atomic.Pointer[time.Time] }

// forgive hides a passing failure of a heartbeat, for which the SDK would cancel the activity.
func (h *heartbeats) forgive(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	err := invoke(ctx, method, request, reply, conn, options...)
	if err == nil {
		h.failingSince.Store(nil)
	} else if _, isHeartbeat := request.(*workflowservice.RecordActivityTaskHeartbeatRequest); isHeartbeat && isPassing(err) {
		h.failingSince.CompareAndSwap(nil, new(time.Now()))
		if since := h.failingSince.Load(); since == nil || time.Since(*since) < heartbeatTimeout {
			return nil
		}
	}
	return err
}

// isPassing reports an error that may be gone when the server is asked again.
func isPassing(err error) bool {
	return slices.Contains([]codes.Code{codes.Unavailable, codes.DeadlineExceeded, codes.ResourceExhausted, codes.Canceled}, codeOf(err))
}

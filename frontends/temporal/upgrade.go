package temporal

import (
	"context"
	"fmt"
	"strings"

	"go.temporal.io/api/enums/v1"
)

// upgradeAdvice ends the failure of a workflow task that a newer worker would do.
const upgradeAdvice = "upgrade the workers"

// leaveToNewerWorker fails the workflow task, which the server then offers to
// other workers. An error that was returned would end the run for good.
func leaveToNewerWorker(cause error) {
	panic(fmt.Sprintf("%v: %s", cause, upgradeAdvice))
}

// whyLeft returns what a worker said as it left a workflow to a newer one, or "" if that is not how the workflow stands.
func (c *Client) whyLeft(ctx context.Context, id string) (reason string) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	for events := c.inline.GetWorkflowHistory(ctx, id, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		switch failure := event.GetWorkflowTaskFailedEventAttributes().GetFailure().GetMessage(); {
		case err != nil:
			return ""
		case event.GetEventType() == enums.EVENT_TYPE_WORKFLOW_TASK_COMPLETED:
			reason = ""
		case strings.HasSuffix(failure, upgradeAdvice):
			reason = failure
		}
	}
	return reason
}

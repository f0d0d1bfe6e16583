package mockmodel

import (
	"encoding/json"
	"net/http"
)

// pull downloads [Model] in quarters. The stream of "cut-short" ends halfway, and no other name exists.
func pull(w http.ResponseWriter, r *http.Request) {
	var req struct{ Model string }
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
		respond(w, http.StatusBadRequest, object{"error": err.Error()})
		return
	}
	send(w, "%s\n", object{"status": "pulling manifest"})
	if req.Model != Model && req.Model != "cut-short" {
		send(w, "%s\n", object{"error": "pull model manifest: file does not exist"})
		return
	}
	const size = 4_000_000
	for done := 0; done <= size; done += size / 4 {
		if req.Model != Model && done > size/2 {
			return
		}
		send(w, "%s\n", object{"status": "pulling 0a1b2c", "total": size, "completed": done})
	}
	send(w, "%s\n", object{"status": "success"})
}

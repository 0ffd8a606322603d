package awssim

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/weft-efa/weft/internal/sandbox/awssim/query"
	"github.com/weft-efa/weft/internal/sandbox/scenario"
)

// latency stands for the network. Without it a reply can overtake the Go SDK's own sending of the request, upon which
// the SDK closes the connection in the middle of the reply.
const latency = 3 * time.Millisecond

// ServeHTTP implements http.Handler.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	ctx, cancel := context.WithCancel(in.Context())
	defer cancel()
	defer context.AfterFunc(c.open, cancel)()

	r, err := readRequest(ctx, in)
	id, released, err := c.process(r, err)
	pause(ctx, latency+time.Duration(r.fault.DelayReply))
	if r.fault.HoldReply {
		select {
		case <-released:
		case <-ctx.Done():
			panic(http.ErrAbortHandler)
		}
	}
	if r.fault.DropReply {
		panic(http.ErrAbortHandler) // net/http's way to break the connection
	}
	respond(w, r, id, err)
}

// process takes the lock, runs a request unless it was unreadable, and records it.
func (c *Cloud) process(r *request, err error) (requestID string, released <-chan struct{}, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		r.fault, _ = c.drawFault(func(f scenario.Fault) bool {
			return (f.Action == r.call.Action || f.Action == "*") && !f.InFleetReply()
		})
		if r.fault.Delay > 0 {
			// A slow call takes effect even if its caller has given up.
			c.unlocked(func() { pause(c.open, time.Duration(r.fault.Delay)) })
		}
		err = c.execute(r)
	}
	c.record(r, err)
	return fmt.Sprintf("00000000-0000-4000-a000-%012x", len(c.calls)), c.released, err
}

func (c *Cloud) unlocked(wait func()) {
	c.mu.Unlock()
	defer c.mu.Lock()
	wait()
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

func (c *Cloud) record(r *request, err error) {
	r.call.Time = time.Now().UTC()
	if err != nil {
		r.call.Error = asAPIError(err).code
	}
	switch {
	case r.fault.DropReply:
		r.call.Reply = "dropped"
	case r.fault.HoldReply:
		r.call.Reply = "held"
	case r.fault.DelayReply > 0:
		r.call.Reply = "delayed"
	}
	c.calls = append(c.calls, r.call)
	if c.callLog != nil && c.open.Err() == nil {
		_ = json.NewEncoder(c.callLog).Encode(r.call) // a full disk must not change what AWS answers
	}
}

func respond(w http.ResponseWriter, r *request, id string, err error) {
	var problem *apiError
	status := http.StatusOK
	if err != nil {
		problem = asAPIError(err)
		status = problem.status()
	}
	w.Header().Set("X-Amzn-Requestid", id)
	var body []byte
	switch r.call.Service {
	case ec2Service, iamService, stsService:
		w.Header().Set("Content-Type", "text/xml;charset=UTF-8")
		body = xmlBody(r, id, problem)
	default:
		body = jsonBody(w.Header(), r, problem)
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // the caller may be gone
}

func xmlBody(r *request, id string, problem *apiError) []byte {
	var w query.Writer
	w.Raw([]byte(xml.Header))
	describe := func() { w.Text("Code", problem.code).Text("Message", problem.message) }
	result := func() { w.Raw(r.xml.Bytes()) }
	switch ec2 := r.call.Service == ec2Service; {
	case ec2 && problem != nil:
		w.Struct("Response", func() { w.Struct("Errors", func() { w.Struct("Error", describe) }).Text("RequestID", id) })
	case problem != nil:
		w.Struct("ErrorResponse", func() { w.Struct("Error", describe).Text("RequestId", id) })
	case ec2:
		w.Struct(r.call.Action+"Response", func() { w.Text("requestId", id).Raw(r.xml.Bytes()) })
	default:
		w.Struct(r.call.Action+"Response", func() {
			w.Struct(r.call.Action+"Result", result).Struct("ResponseMetadata", func() { w.Text("RequestId", id) })
		})
	}
	return w.Bytes()
}

func jsonBody(header http.Header, r *request, problem *apiError) []byte {
	switch r.call.Service {
	case eksService:
		header.Set("Content-Type", "application/json")
	case sqsService:
		header.Set("Content-Type", "application/x-amz-json-1.0")
	default:
		header.Set("Content-Type", "application/x-amz-json-1.1")
	}
	if problem == nil {
		return r.json
	}
	header.Set("X-Amzn-Errortype", problem.code)
	if problem.code == "QueueDoesNotExist" {
		header.Set("X-Amzn-Query-Error", "AWS.SimpleQueueService.NonExistentQueue;Sender")
	}
	return []byte(marshal(object{"__type": problem.code, "message": problem.message}))
}

// marshal encodes an object that holds only strings, numbers, and lists and objects of them, which cannot fail.
func marshal(o object) string {
	text, _ := json.Marshal(o)
	return string(text)
}

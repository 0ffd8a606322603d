package instance

import "time"

// ReadLag is how long after a launch EC2 may still deny that an instance exists.
const ReadLag = 5 * time.Minute

// Terminated reports whether the instance is gone.
func (i Instance) Terminated() bool { return i.State == StateTerminated }

// Ending reports whether the instance is gone or on its way.
func (i Instance) Ending() bool { return i.State == StateShuttingDown || i.Terminated() }

// Down reports whether the instance has ceased to run, for good or not.
func (i Instance) Down() bool {
	return i.Ending() || i.State == StateStopping || i.State == StateStopped
}

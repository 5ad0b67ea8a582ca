package main

import (
	"bufio"
	"cmp"
	"os"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"opera/cmd/opera/view"
)

// An app is what the commands of one process share.
type app struct {
	*view.Console
	log *zap.Logger
	// answers is standard input. It outlives a question, so that one pipe can answer several.
	answers *bufio.Reader

	// Flags that mean the same in every command that has them.
	verbose      bool
	logLevel     string
	instancePath string
	server       string
	name         string
	plainAnsible bool
	temporal     temporalFlags

	executor closableExecutor
	// started is false while an error can only be about the command line.
	started bool
	signals *signalWatch
}

func newApp(console *view.Console) *app {
	return &app{Console: console, log: zap.NewNop(), answers: bufio.NewReader(os.Stdin)}
}

// startLog turns the diagnostic log on if a level was asked for.
func (a *app) startLog() error {
	name := cmp.Or(a.logLevel, os.Getenv("OPERA_LOG"), "off")
	if name == "off" {
		return nil
	}
	level, err := zapcore.ParseLevel(name)
	if err != nil {
		return usageErrorf("the log level is %q; choose from debug, info, warn, error and off", name)
	}
	encoder := zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig())
	a.log = zap.New(zapcore.NewCore(encoder, zapcore.AddSync(a.Err), level))
	return nil
}

func (a *app) logPanic(cause any) {
	a.log.Debug("panic", zap.Any("cause", cause), zap.Stack("stack"))
}

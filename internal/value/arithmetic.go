package value

import (
	"errors"
	"math"
	"math/big"
)

var (
	errOverflow = errors.New("the result is too large for a 64-bit number")
	errDivision = errors.New("cannot divide by zero")
)

// An operator combines two numbers, exactly where both are integers.
type operator struct {
	integers func(result, a, b *big.Int) *big.Int
	floats   func(a, b float64) float64
	// alike says that a scalar is combined with another, not with a number.
	alike bool
}

func sum(args []any) (any, error) {
	return operator{(*big.Int).Add, func(a, b float64) float64 { return a + b }, true}.reduce(args)
}

func difference(args []any) (any, error) {
	return operator{(*big.Int).Sub, func(a, b float64) float64 { return a - b }, true}.reduce(args)
}

func product(args []any) (any, error) {
	return operator{(*big.Int).Mul, func(a, b float64) float64 { return a * b }, false}.reduce(args)
}

func quotient(args []any) (any, error) {
	if Equal(args[1], int64(0)) {
		return nil, errDivision
	}
	return operator{floats: func(a, b float64) float64 { return a / b }}.reduce(args)
}

func remainder(args []any) (any, error) {
	divisor, ok := integer(args[1])
	if !ok {
		return nil, needs("an integer to divide by", args[1])
	}
	if divisor == 0 {
		return nil, errDivision
	}
	if _, ok := args[0].(float64); ok {
		return nil, needs("an integer to divide", args[0])
	}
	return operator{(*big.Int).Rem, math.Mod, false}.reduce(args)
}

func (o operator) reduce(args []any) (any, error) {
	for _, arg := range args {
		if scalar, ok := arg.(Scalar); ok {
			return o.reduceScalars(scalar.Units, args)
		}
		if _, ok := number(arg); !ok && !o.alike {
			return nil, needs("numbers", arg)
		}
	}
	result := args[0]
	if _, ok := number(result); !ok {
		return nil, needs("numbers", result)
	}
	for _, arg := range args[1:] {
		var err error
		if result, err = o.combine(result, arg); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func (o operator) combine(a, b any) (any, error) {
	if x, y, ok := both(a, b, integer); ok && o.integers != nil {
		result := o.integers(new(big.Int), big.NewInt(x), big.NewInt(y))
		if !result.IsInt64() {
			return nil, errOverflow
		}
		return result.Int64(), nil
	}
	x, y, ok := both(a, b, number)
	if !ok {
		return nil, needs("numbers", b)
	}
	result := o.floats(x, y)
	if math.IsInf(result, 0) && !math.IsInf(x, 0) && !math.IsInf(y, 0) {
		return nil, errOverflow
	}
	return result, nil
}

func (o operator) reduceScalars(units *Units, args []any) (any, error) {
	result, ok := units.amount(args[0])
	if !ok {
		return nil, needs("a number with a unit first", args[0])
	}
	read, wanted := number, "a plain number after one with a unit"
	if o.alike {
		read, wanted = units.amount, "numbers with units of the same kind"
	}
	for _, arg := range args[1:] {
		amount, ok := read(arg)
		if !ok {
			return nil, needs(wanted, arg)
		}
		result = o.floats(result, amount)
	}
	return units.scalar(result)
}

// roundHalfDown takes a tie down, as TOSCA does: 3.5 becomes 3.
func roundHalfDown(f float64) float64 {
	if below := math.Floor(f); f-below <= 0.5 {
		return below
	}
	return math.Ceil(f)
}

func rounding(round func(float64) float64) func([]any) (any, error) {
	return func(args []any) (any, error) {
		if whole, ok := integer(args[0]); ok {
			return whole, nil
		}
		f, ok := number(args[0])
		if !ok {
			return nil, needs("a number", args[0])
		}
		if f = round(f); f >= math.MinInt64 && f < math.MaxInt64 {
			return int64(f), nil
		}
		return nil, errOverflow
	}
}

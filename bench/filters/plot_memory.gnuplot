# Draws what filter_scale_bench has printed, beside three sizes that are calculated.
#
#   gnuplot -c bench/filters/plot_memory.gnuplot FROZEN.csv IN_MEMORY.csv > docs/images/filter-memory.svg
rate = 1e-6
classic(p) = -log(p) / log(2)**2

# RedisBloom doubles each layer and halves its rate, beginning at half of the rate that was asked for.
first = 1e6
layers(keys) = floor(log(keys / first + 1) / log(2)) + 1
redis(keys) = (sum [i = 0 : layers(keys) - 1] first * 2.0**i * classic(rate / 2.0**(i + 1))) / keys

set terminal svg size 900, 520 font "sans-serif,13" background "white"
set datafile separator ","
set logscale x
set xrange [1e6 : 2e9]
set yrange [0 : 100]
set xtics ("1M" 1e6, "10M" 1e7, "100M" 1e8, "1 billion" 1e9) nomirror
set ytics 20 nomirror
set border 3
set grid ytics linecolor "#dddddd" linetype 1
set xlabel "URLs inserted"
set ylabel "Bits per URL, at an error rate of 1e-6"
set key outside above left vertical Left reverse maxrows 3 width -6
set samples 1000

plot redis(x) linecolor "#c0392b" title "RedisBloom's growth rule (calculated)", \
  ARG2 skip 1 using 1:3 with lines linecolor "#7f8fa6" title "seine, in memory only", \
  classic(rate) linecolor "#d68910" dashtype 2 title "classic filter, sized in advance (calculated)", \
  ARG1 skip 1 using 1:2:3 with filledcurves linecolor "#1f6fd0" title "seine, with frozen layers (least to most)", \
  -log(rate) / log(2) linecolor "black" dashtype 3 title "the floor for any filter"

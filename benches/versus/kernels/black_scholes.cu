__device__ __forceinline__ float normal(float d) {
    float k = 1.0f / fmaf(fabsf(d), 0.2316419f, 1.0f);
    float sum = fmaf(fmaf(k, 1.3302745f, -1.821256f), k, 1.7814779f);
    sum = fmaf(fmaf(sum, k, -0.35656378f), k, 0.31938154f);
    float tail = 0.3989423f * expf(-0.5f * d * d) * (k * sum);
    return d > 0.0f ? 1.0f - tail : tail;
}

__device__ __forceinline__ void
prices(float rate, float volatility, float spot, float strike, float years, float& call, float& put) {
    float root = sqrtf(years);
    float drift = fmaf(0.5f * volatility, volatility, rate);
    float d = fmaf(drift, years, logf(spot / strike)) / (volatility * root);
    float first = normal(d), second = normal(fmaf(-volatility, root, d));
    float discounted = strike * expf(-rate * years);
    call = fmaf(spot, first, -discounted * second);
    put = fmaf(discounted, 1.0f - second, -spot * (1.0f - first));
}

extern "C" __global__ void __launch_bounds__(256)
black_scholes(int quads, float rate, float volatility, const float4* __restrict__ spots,
              const float4* __restrict__ strikes, const float4* __restrict__ years,
              float4* __restrict__ calls, float4* __restrict__ puts) {
    int i = blockIdx.x * 256 + threadIdx.x;
    if (i >= quads) return;
    float4 spot = spots[i], strike = strikes[i], time = years[i], call, put;
    prices(rate, volatility, spot.x, strike.x, time.x, call.x, put.x);
    prices(rate, volatility, spot.y, strike.y, time.y, call.y, put.y);
    prices(rate, volatility, spot.z, strike.z, time.z, call.z, put.z);
    prices(rate, volatility, spot.w, strike.w, time.w, call.w, put.w);
    calls[i] = call;
    puts[i] = put;
}

"""The colour of sixteen samples: sky, sun, lamps, fog and the tone curve."""

from automovie_mcp.render import layout as at
from automovie_mcp.render.kernels.lanes import (
    bits,
    clamp,
    dot,
    inlined,
    lane,
    least,
    mix,
    most,
    routine,
    single,
    sqrt,
    triple,
    where,
    whole,
)
from automovie_mcp.render.kernels.memory import ahead, constant, gather_four
from automovie_mcp.render.kernels.occlusion import openness
from automovie_mcp.render.kernels.shadows import lamplight, sunlight
from automovie_mcp.render.kernels.textures import pattern
from automovie_mcp.render.layout import Lanes, Pointer

SUN_GAIN = 1.25
"""With the default sky, a level surface in the sun then shows its own colour."""
KNEE = 0.6
"""Colours up to here are shown as they are; brighter ones roll off towards white."""
WHITE = 1.03


@inlined
def _four(records: Pointer, offsets: Lanes, alike: bool) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    if alike:
        r = ahead(records, lane(offsets, 0))
        return single(r[0]), single(r[1]), single(r[2]), single(r[3])
    found: tuple[Lanes, Lanes, Lanes, Lanes] = gather_four(records, offsets)
    return found


@inlined
def _eighth(value: Lanes) -> Lanes:
    value *= value
    value *= value
    return value * value


@inlined
def _pack(color: Lanes) -> Lanes:
    levels = whole(clamp(color * 255.0 + 0.5, 0.0, 255.0))
    return levels.x | levels.y << 10 | levels.z << 20


@inlined
def _shoulder(value: Lanes) -> Lanes:
    over = most(value - KNEE, 0.0)
    return least(value, KNEE) + (WHITE - KNEE) * over / (over + (WHITE - KNEE))


@inlined
def _display(color: Lanes) -> Lanes:
    """Linear light to packed sRGB."""
    color = clamp(color, 0.0, 1e4)
    peak = most(most(color.x, color.y), color.z)
    if bits(peak > KNEE):
        # Bright colours keep their hue at first. Then, as on film, a flame goes yellow and white.
        excess = most(peak - KNEE, 0.0)
        kept = color * (_shoulder(peak) / most(peak, KNEE))
        burnt = _shoulder(color + excess * 0.02)
        color = where(peak > KNEE, mix(kept, burnt, excess / (excess + 0.8)), color)
    root = sqrt(color)
    # A fit to the sRGB curve, within a fifth of a level.
    curve = -0.037 + root * (1.44782 + root * (-0.94458 + root * (0.84244 - root * 0.30943)))
    return _pack(where(color < 0.0031308, color * 12.92, curve))


@inlined
def _sky(scene: Pointer, ray: Lanes, halo: Lanes) -> Lanes:
    low = 1.0 - clamp(ray.y, 0.0, 1.0)
    squared = low * low
    color = mix(constant(scene, at.SKY), constant(scene, at.HORIZON), squared * squared)
    color *= color
    # The ground fades into fog, so the sky starts from the same colour.
    color = mix(color, constant(scene, at.FOG), _eighth(_eighth(low)) * scene[at.HAZE])
    towards = dot(ray, constant(scene, at.SUN))
    disc = clamp((towards - 0.99985) * 2e4, 0.0, 1.0) * clamp(ray.y * 400.0, 0.0, 1.0)
    return color + constant(scene, at.SUN_COLOR) * (halo + disc * 12.0)


@inlined
def _highlight(normal: Lanes, ray: Lanes, light: Lanes, roughness: Lanes) -> Lanes:
    """A GGX lobe for a surface that reflects 4% head on."""
    half = light - ray
    length = most(dot(half, half), 1e-4)
    aligned = dot(normal, half)
    width = roughness * roughness
    width *= width
    spread = least(aligned * aligned / length, 1.0) * (width - 1.0) + 1.00001
    return 0.04 * width / (spread * spread * most(length, 0.4) * (roughness + 0.5))


@routine
def _lamps(
    scene: Pointer,
    maps: Pointer,
    point: Lanes,
    normal: Lanes,
    ray: Lanes,
    albedo: Lanes,
    roughness: Lanes,
    lift: Lanes,
    solid: Lanes,
) -> Lanes:
    total = single(triple(0.0, 0.0, 0.0))
    for number in range(int(scene[at.LAMPS])):
        lamp = ahead(scene, at.SCENE + int(scene[at.CASCADES]) * at.CASCADE + number * at.LAMP)
        offset = point - constant(lamp, 0)
        squared = dot(offset, offset)
        within = squared * (1 / (lamp[at.LAMP_RANGE] * lamp[at.LAMP_RANGE]))
        reached = solid & (within < 1.0) & (dot(normal, offset) < 0.0)
        if not bits(reached):
            continue
        light = offset * (-1.0 / sqrt(squared + 1e-9))
        window = 1.0 - within * within
        # A lamp has some size, so it is not infinitely bright up close.
        strength = dot(normal, light) * window * window * (1.5 * SUN_GAIN) / (squared + 0.5)
        strength *= lamplight(lamp, maps, offset, normal, lift, reached)
        color = (albedo + _highlight(normal, ray, light, roughness)) * constant(lamp, at.LAMP_COLOR)
        total += where(reached, color * strength, 0.0)
    return total


@inlined
def _skylight(scene: Pointer, direction: Lanes) -> Lanes:
    side = constant(scene, at.LIGHT_SIDE)
    pole = where(
        direction.y > 0.0, constant(scene, at.LIGHT_ABOVE), constant(scene, at.LIGHT_BELOW)
    )
    light = mix(side, pole, most(direction.y, 0.0 - direction.y))
    return light * (1.0 + dot(direction, constant(scene, at.FILL)))


@routine
def shade(
    scene: Pointer,
    maps: Pointer,
    opening: Pointer,
    draws: Pointer,
    records: Pointer,
    offsets: Lanes,
    x: Lanes,
    y: Lanes,
    closeness: Lanes,
) -> tuple[Lanes, Lanes]:
    """Packed colours, and each sample's draw, counted from 1."""
    ray = constant(scene, at.RAY) + constant(scene, at.RAY_X) * x + constant(scene, at.RAY_Y) * y
    length = sqrt(dot(ray, ray))
    ray *= 1.0 / length
    sun = constant(scene, at.SUN)
    halo = _eighth(most(dot(ray, sun), 0.0))
    halo = halo * 0.14 + _eighth(halo) * 0.3
    solid = offsets != 0
    if not bits(solid):
        sky = whole(0) if scene[at.SHOW_NORMALS] else _display(_sky(scene, ray, halo))
        return sky, offsets

    alike = bits(offsets == lane(offsets, 0)) == 0xFFFF
    xx, xy, xc, yx = _four(records, offsets, alike)
    yy, yc, zx, zy = _four(ahead(records, 4), offsets, alike)
    zc, red, green, blue = _four(ahead(records, 8), offsets, alike)
    roughness, glow, owner, flags = _four(ahead(records, 12), offsets, alike)
    owners, cut, kind = whole(owner), flags < 0.0, whole(most(flags, 0.0))
    depth = 1.0 / most(closeness, 1e-12)
    normal = (triple(xx, yx, zx) * x + triple(xy, yy, zy) * y + triple(xc, yc, zc)) * depth
    normal *= 1.0 / sqrt(dot(normal, normal) + 1e-20)
    if scene[at.SHOW_NORMALS]:
        return where(solid, _pack(normal * 0.5 + 0.5), 0), owners

    albedo = triple(red, green, blue)
    if bits(kind & (at.TEXTURED | at.PAINTED) != 0):
        albedo *= pattern(draws, records, offsets, owners, kind, x, y, depth)
    point = ray * (depth * length)
    # The ground is in no shadow map, so it needs little lift, and shadows meet what casts them.
    lift = where(kind & at.BACKDROP != 0, 0.7, 1.6)
    open_sky = openness(scene, opening, x, y, depth)
    color = albedo * _skylight(scene, normal) * open_sky
    # Some of what seems direct light is really bounced, so corners lose a little of that too.
    direct = 0.65 + open_sky * 0.35

    facing = dot(normal, sun)
    lit = solid & (facing > 0.0)
    if bits(lit):
        strength = most(facing, 0.0) * direct * SUN_GAIN
        strength *= sunlight(scene, maps, point, normal, depth, lift, lit)
        shine = albedo + _highlight(normal, ray, sun, roughness)
        color += shine * constant(scene, at.SUN_COLOR) * strength
    if scene[at.LAMPS]:
        color += _lamps(scene, maps, point, normal, ray, albedo, roughness, lift, solid) * direct
    color += albedo * glow
    if bits(solid & (roughness < 0.7)):
        cosine = clamp(0.0 - dot(normal, ray), 0.0, 1.0)
        grazing = (1.0 - cosine) * (1.0 - cosine)
        gloss = most(1.0 - roughness * (1 / 0.7), 0.0)
        mirrored = _skylight(scene, ray + normal * (cosine * 2.0))
        color += mirrored * ((0.07 + 1.1 * grazing * grazing) * gloss * open_sky)

    # Fog starts gently, so that what is near keeps its contrast; it hides half at one.
    haze = least(depth * length * scene[at.FOG_DENSITY], 1e3)
    clear = 1.0 / (1.0 + haze * (0.3 + haze * (0.5 + haze * (0.15 + haze * 0.05))))
    color = mix(constant(scene, at.FOG) + constant(scene, at.SUN_COLOR) * halo, color, clear)
    color = where(cut, albedo, color)
    if bits(solid) != 0xFFFF:
        color = where(solid, color, _sky(scene, ray, halo))
    return _display(color), owners
